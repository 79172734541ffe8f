// Classes as real SDKs declare them.
#pragma once
#include <atomic>
#include <cstddef>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace kit {
inline namespace v2 {
int version() noexcept;
}

enum class Colour : unsigned char { Red, Undefined = 9 };
enum Outcome { kOk, kBusy, kFailed };
Colour colour();
Outcome outcome();

int overloaded(int);
int overloaded(double, const char *text = "a;b{", std::vector<int> numbers = {});
int variadic(const char *format, ...);
[[noreturn]] void die(const char *why);
int CallNoReturn(int noreturn);
int (*handler(int signal))(int);
const int (&table())[4];
auto trailing(int value) -> decltype(value);
long double precise();
std::string name();
const std::string &name_reference();
std::string &&name_moved();
std::pair<int, std::string> entry();
std::optional<int> maybe();
std::map<std::string, std::vector<int>> index();
inline int inlined() { return 1; }
constexpr int constant() { return 2; }
void deleted(long) = delete;
__attribute__((visibility("hidden"))) int hidden();
namespace {
inline int unnamed() { return 3; }
}  // namespace

extern int counter;
extern const char *const names[3];
extern const std::string greeting;
extern const std::string &greeting_reference;
extern thread_local int depth;
extern thread_local std::string last_error;

class Error : public std::runtime_error {
public:
    explicit Error(const std::string &text);
    ~Error() override;
    const char *what() const noexcept override;
};

class Shape {
public:
    Shape();
    virtual ~Shape() = 0;
    virtual double area() const = 0;
    virtual std::string label() const;
    virtual Shape *clone() const;
};

struct Printable {
    virtual ~Printable();
    virtual int print(std::ostream &) const;
    int width;
};

class Square : public Printable, public Shape {
public:
    explicit Square(double side);
    double area() const override;
    std::string label() const override;
    Square *clone() const override;
};

struct Root {
    explicit Root(int seed);
    virtual ~Root();
    virtual int id();
    int seed;
};
struct Left : virtual Root {
    Left();
    ~Left() override;
    int id() override;
};
struct Right : virtual Root {
    Right() : Root(1) {}
    virtual int right();
};
struct Inheriting : Root {
    using Root::Root;
};
struct Heir : Inheriting {
    Heir();
};

class Session {
    class Impl;
    struct Options;
    struct Holder {
        std::unique_ptr<Options> options;
    };

public:
    enum Mode { Fast, Slow };
    struct Item {
        int key = 7;
        int get() const;
        Item *next();
    };
    using Items = std::vector<Item>;

    Session(Shape &shape, std::mutex &mutex);
    Session(Session &&) noexcept;
    Session(const Session &) = delete;
    Session &operator=(Session &&) noexcept;
    ~Session() noexcept(false);

    Mode mode() const;
    Items items() const &;
    Items items() &&;
    int poll() volatile;
    Item &operator[](std::size_t);
    bool operator<(const Session &) const;
    int operator()(int, int = 2);
    explicit operator bool() const;
    operator Items() const;
    int Session::*member();
    static void *operator new(std::size_t);
    static void operator delete(void *);
    friend bool operator==(const Session &, const Session &);
    friend Mode mode_of(const Item &);
    friend std::ostream &operator<<(std::ostream &, const Session &);
    friend int befriended(Session &) { return 4; }

    static int open_count;
    static const Item first;
    static thread_local Session *current;
    static constexpr int limit = 4;
    static inline int shared = 5;

private:
    std::unique_ptr<Impl> impl_;
    Holder holder_;
    Shape &shape_;
    const int id_;
    std::atomic<int> uses_;
    std::function<void(int)> callback_;
    std::lock_guard<std::mutex> *guard_ = nullptr;
    union {
        int number_;
        float fraction_;
    };
    unsigned flag_ : 1;
    char buffer_[8];
};

class Registry {
public:
    static Registry &instance();
    int size() const;

private:
    Registry();
    ~Registry();
};

struct Bound {
    int &target;
};
Bound bound();

class Opaque;
Opaque &opaque();
int consume(Opaque by_value);
std::unique_ptr<Opaque> make_opaque();

class Unseen;
struct Visitor {
    virtual Unseen visit(Unseen);
    virtual int count();
};

struct Slot {
    explicit Slot(int);
};
struct Rack {
    Rack();
    static std::function<int(int)> hook;
    Slot slots[2];
};
std::pair<Slot, int> slot();

struct Defaulted {
    Defaulted() = default;
    virtual ~Defaulted() = default;
    virtual void later();
};
inline void Defaulted::later() {}

extern "C" int kit_c_inside_namespace(int);
}  // namespace kit

unsigned long long operator""_kit(unsigned long long);
