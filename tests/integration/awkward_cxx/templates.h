#pragma once
#include <string>
#include <vector>

namespace kit {
template <class T> T parse(const std::string &text);
template <> int parse<int>(const std::string &text);
template <> std::vector<int> parse(const std::string &text);
template <> inline bool parse<bool>(const std::string &) { return true; }

template <class T, int N = 2> class Box {
public:
    Box();
    virtual ~Box();
    virtual T get() const;
    T &at(int index);
    int size() const { return N; }
    bool operator<(const Box &) const;
    static int count;

private:
    std::vector<T> items_;
    const T &first_;
};
extern template class Box<int>;
extern template class Box<std::string, 3>;

template <class T> T twice(T value) { return value + value; }
extern template long twice<long>(long);

template <class T> struct Traits {
    static const char *name();
    static int id;
};
template <> const char *Traits<char>::name();
template <> int Traits<char>::id;

template <> struct Traits<float> {
    virtual ~Traits();
    static const char *name();
};

struct Config {
    template <class T> bool read(const char *key, T &value) const;
};
template <> bool Config::read<double>(const char *key, double &value) const;

// Only declared: the profile lists their instances.
template <int Tile, bool Fast> void kernel(unsigned char *input, int length);
template <bool Fast> int launch(int);
template <bool Fast> int launch(const char *, int);
template <class T> class Array {
public:
    explicit Array(int size);
    T front() const;
};
}  // namespace kit
