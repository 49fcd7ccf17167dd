// The code in docs/files.md.
#include <map>
#include <weft/weft.hpp>

#include "scratch.hpp"
#include "support/catch.hpp"

using namespace weft;

TEST_CASE("the manual's .npy file and archive hold what it says") {
    const Scratch scratch;
    const Array<float, 2> w{{1, 2}, {3, 4}};
    save_npy("w.npy", w * 0.5);

    const auto exact = load_npy<double, 2>("w.npy");           // double holds every float
    const auto whole = load_npy<int, 2>("w.npy", allow_cast);  // int does not
    const auto mapped = map_npy<float, 2>("w.npy");            // read from disk as it is used

    save_npz("model.npz", compressed, named("w", w), named("b", sum<0>(w)));
    const auto b = load_npz<float, 1>("model.npz", "b");

    CHECK(exact(1, 0) == 1.5);
    CHECK(whole(1, 0) == 1);
    CHECK(mapped(1, 0) == 1.5);
    CHECK(b(1) == 6);
}

TEST_CASE("the manual's loop loads every array of an archive") {
    const Scratch scratch;
    save_npz("weights.npz", named("w1", Array<float, 2>{{1, 2}}), named("w2", Array<float, 2>{{3, 4}}));

    const NpzFile file("weights.npz");
    std::map<std::string, Array<float, 2>> weights;
    for (const std::string& name : file.names()) weights[name] = file.load<float, 2>(name);

    CHECK(weights.size() == 2);
    CHECK(weights.at("w2")(0, 1) == 4);
}

TEST_CASE("the manual's checkpoint holds what it says") {
    const Scratch scratch;
    Array<float, 2> w{{1, 2}, {3, 4}};
    save_safetensors("model.safetensors", named("w", cast<bfloat16>(w)), named("b", sum<0>(w)));

    const SafetensorsFile file("model.safetensors");
    const auto wide = file.load<float, 2>("w");      // float holds every bfloat16
    const auto mapped = file.map<bfloat16, 2>("w");  // read from disk as it is used

    Parameters<float> parameters;
    parameters.add("w", w);
    file.load(parameters);  // overwrites w
    save_safetensors("tuned.safetensors", {{"format", "pt"}}, parameters);

    CHECK(wide(1, 0) == 3);
    CHECK(static_cast<float>(mapped(1, 0)) == 3);
    CHECK(SafetensorsFile("tuned.safetensors").metadata().at("format") == "pt");
}
