// Uses everything that the headers beside it declare, and must link and run on their stub.
#include <cassert>
#include <cstring>
#include <iostream>
#include <sstream>
#include <typeinfo>

#include "classes.h"
#include "templates.h"

using namespace kit;

struct Circle : Shape {
    double area() const override { return 3; }
};
struct Tile : Square {
    Tile() : Square(1) {}
    double area() const override { return 9; }
};
struct Diamond : Left, Right {
    Diamond() : Root(2) {}
};

static void functions() {
    assert(version() == 0 && overloaded(1) == 0 && overloaded(1.0) == 0 && variadic("%d", 1) == 0);
    assert(colour() == Colour::Undefined && outcome() == kFailed && CallNoReturn(1) == 0);
    assert(!handler(1) && table()[3] == 0 && trailing(1) == 0 && precise() == 0 && 1_kit == 0);
    assert(name().empty() && name_reference().empty() && name_moved().empty());
    assert(entry().second.empty() && !maybe() && kit::index().empty() && !kit_c_inside_namespace(1));
    (void)opaque();
}

static void data() {
    assert(++counter == 1 && !names[2] && greeting.empty() && greeting_reference.empty());
    last_error += "grown well past what a short string holds";
    assert(++depth == 1 && last_error.size() > 30);
    assert(Session::open_count == 0 && Session::first.key == 7 && !Session::current);
}

static void exceptions() {
    try {
        throw Error("lost");
    } catch (const std::exception &error) {
        assert(typeid(error) == typeid(Error) && std::strstr(error.what(), "stub"));
    }
}

static void inheritance() {
    Circle circle;
    Tile tile;
    Shape *shapes[] = {&circle, &tile, new Square(2)};
    assert(shapes[0]->area() == 3 && shapes[1]->area() == 9 && shapes[2]->area() == 0);
    for (Shape *shape : shapes) assert(shape->label().empty() && !shape->clone());
    assert(dynamic_cast<Printable *>(shapes[1])->print(std::cout) == 0 && !dynamic_cast<Square *>(shapes[0]));
    delete shapes[2];
    Visitor *visitor = new Visitor;
    assert(visitor->count() == 0 && !Rack().hook);
    Diamond diamond;
    Root &root = diamond;
    assert(root.id() == 0 && dynamic_cast<Right &>(root).right() == 0 && Heir().id() == 0);
}

static void members() {
    Circle circle;
    std::mutex mutex;
    Session *session = new Session(circle, mutex);
    Session moved(std::move(*session));
    assert(&(moved = std::move(*session)) == &moved);
    delete session;
    assert(moved.mode() == Session::Fast && moved.items().empty() && std::move(moved).items().empty());
    assert(moved[0].key == 7 && !moved[0].next() && moved[0].get() == 0 && mode_of(moved[0]) == Session::Fast);
    assert(!moved && !(moved < moved) && !(moved == moved) && moved(1) == 0 && moved.poll() == 0 && !moved.member());
    Session::Items items = moved;
    std::ostringstream stream;
    stream << moved << "chained";
    assert(stream.str() == "chained" && Registry::instance().size() == 0);
}

static void templates() {
    assert(parse<int>("1") == 0 && parse<std::vector<int>>("1").empty() && twice(2L) == 4);
    Box<int> box;
    Box<std::string, 3> strings;
    assert(box.get() == 0 && box.size() == 2 && !(box < box) && Box<int>::count == 0 && strings.at(1).empty());
    Traits<float> traits;
    assert(!Traits<char>::name() && Traits<char>::id == 0 && !traits.name());
    double value = 0;
    assert(!Config().read("key", value));
    kernel<256, true>(nullptr, 0);
    kernel<64, false>(nullptr, 0);
    assert(launch<true>(1) == 0 && launch<true>("", 1) == 0);
    assert(Array<float>(1).front() == 0 && !Array<const char *>(1).front());
}

int main() {
    functions();
    data();
    exceptions();
    inheritance();
    members();
    templates();
    std::cout << "done\n";
}
