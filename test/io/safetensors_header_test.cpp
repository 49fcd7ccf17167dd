// A damaged safetensors file is a `FormatError` that names the cause, however it was damaged.
#include <random>
#include <weft/io/safetensors.hpp>

#include "expect.hpp"
#include "safetensors_laws.hpp"

using namespace weft;

namespace {

std::string refusal_of(const std::string& bytes) {
    write_file("bad", bytes);
    return message_of<FormatError>([] { const SafetensorsFile file("bad"); });
}

std::string entry(const std::string& name, const std::string& shape, const std::string& offsets,
                  const std::string& dtype = "U8") {
    return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":[)" + shape + R"(],"data_offsets":[)" +
           offsets + "]}";
}

struct Damage {
    std::string members;
    std::size_t data_bytes;
    std::string cause;
};

}  // namespace

TEST_CASE("a safetensors header that breaks a rule of the format is refused") {
    const Scratch scratch;
    const std::string a = entry("a", "2", "0,2") + ",";
    const std::vector<Damage> damages{
        {a + entry("b", "2", "1,3"), 3, "'b' overlaps 'a'"},
        {a + entry("b", "2", "0,2"), 2, "'b' overlaps 'a'"},
        {a + entry("b", "0", "1,1"), 2, "'b' overlaps 'a'"},
        {a + entry("b", "2", "5,7"), 7, "a gap of 3 bytes precedes 'b'"},
        {entry("a", "2", "1,3"), 3, "a gap of 1 bytes precedes 'a'"},
        {entry("a", "2", "0,2"), 5, "the last 3 bytes belong to no array"},
        {entry("a", "1099511627776", "0,1099511627776"), 2, "truncated: the data ends after 2 bytes"},
        {entry("a", "2", "18446744073709551615,1"), 1, "the offsets are 18446744073709551615 and 1"},
        {entry("a", "2", "0,2", "F32"), 2, "'a': shape (2,) of F32 takes 8 bytes"},
        {entry("a", "3", "0,1", "F4"), 1, "ends inside a byte"},
        {entry("a", "4294967296,4294967296", "0,0"), 0, "overflows"},
        {entry("a", "0,4294967296,4294967296", "0,0"), 0, "overflows"},
        {entry("a", "9223372036854775808", "0,0"), 0, "overflows"},
        {entry("a", "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", "0,1"), 1, "rank is above the limit of 16"},
        {entry("a", "-1", "0,1"), 1, "as the shape"},
        {entry("a", "1.0", "0,1"), 1, "as the shape"},
        {entry("a", "[1]", "0,1"), 1, "as the shape"},
        {entry("a", "1", "0"), 1, "as the data_offsets"},
        {entry("a", "1", "0,1,1"), 1, "as the data_offsets"},
        {entry("a", "1", "0,1", "F128"), 1, "the dtype 'F128' is unknown"},
        {a + entry("a", "2", "2,4"), 4, "'a': the name is used twice"},
        {a + entry("\\u0061", "2", "2,4"), 4, "'a': the name is used twice"},
        {R"("__metadata__":{},"__metadata__":{})", 0, "the name is used twice"},
        {R"("__metadata__":{"k":"v","k":"w"})", 0, "the key 'k' is used twice"},
        {R"("__metadata__":{"k":1})", 0, "expected only strings"},
        {R"("__metadata__":{"k":{}})", 0, "expected only strings"},
        {R"("a":{"dtype":"U8","dtype":"I8"})", 0, "dtype is given twice"},
        {R"("a":{"dtype":"U8","shape":[]})", 1, "data_offsets is missing"},
        {R"("a":{"dtype":8})", 0, "a string as the dtype"},
        {R"("a":null)", 0, "expected an object"},
        {R"("a":{"other":)" + std::string(1000000, '['), 0, "nested deeper than the limit of 16"},
        {entry("\xff", "0", "0,0"), 0, "not JSON in UTF-8"},
        {entry("\\ud800", "0", "0,0"), 0, "not JSON in UTF-8"},
        {a, 2, "not JSON"},
        {"}{", 0, "not JSON"},
        {std::string("}\0{", 3), 0, "a null byte"},
    };
    for (const auto& [members, data_bytes, cause] : damages) {
        CHECK_THAT(refusal_of(safetensors_bytes("{" + members + "}", std::string(data_bytes, '\0'))),
                   ContainsSubstring(cause));
    }
    CHECK_THAT(refusal_of(safetensors_bytes(std::string(1000000, '['))),
               ContainsSubstring("expected an object"));
    CHECK_THAT(refusal_of(safetensors_bytes("")), ContainsSubstring("not JSON"));
    CHECK(refusal_of(safetensors_bytes("{\"" + std::string(100000, 'a') + "\":1}")).size() < 1000);
}

TEST_CASE("a safetensors header above the limit is refused by its length alone") {
    const Scratch scratch;
    const std::string one_too_many("\x01\xe1\xf5\x05\0\0\0\0{}", 10);
    CHECK_THAT(refusal_of(one_too_many),
               ContainsSubstring("100000001 bytes is above the limit of 100000000"));
    CHECK_THAT(refusal_of('\0' + one_too_many.substr(1)),
               ContainsSubstring("ends after 2 of 100000000 bytes"));
    CHECK_THAT(refusal_of(std::string(8, '\xff')), ContainsSubstring("above the limit"));
    CHECK_THAT(refusal_of(npy_bytes("{'descr': '<f4'}")), ContainsSubstring("not a safetensors file"));
}

TEST_CASE("a safetensors file that is cut short anywhere is refused") {
    const Scratch scratch;
    save_safetensors("whole", named("a", Array<float, 1>{1, 2}), named("b", Array<bool, 1>{true}));
    const std::string whole = contents_of("whole");
    for (std::size_t size = 0; size < whole.size(); ++size)
        CHECK_THAT(refusal_of(whole.substr(0, size)), ContainsSubstring("truncated"));
}

TEST_CASE("a mutated safetensors header is refused or sound") {
    const std::vector<std::string> pieces{"",
                                          "0",
                                          "2",
                                          "-",
                                          ",",
                                          "\"",
                                          ":",
                                          "[",
                                          "]",
                                          "{",
                                          "}",
                                          " ",
                                          "a",
                                          "b",
                                          "1,1,1,1,1,1,1,1,",
                                          "4294967296,",
                                          "18446744073709551615",
                                          "null",
                                          "\\n",
                                          "\\u0000",
                                          "\"x\":[{}],",
                                          "\xc3\xa9",
                                          "\xff"};
    std::mt19937 random(1);
    int accepted = 0;
    int refused = 0;
    for (int round = 0; round < 20000; ++round) {
        std::string text = R"({"__metadata__":{"key":"text"},)" + entry("a", "2,3", "2,26", "F32") + "," +
                           entry("b", "", "0,2", "BF16") + "," + entry("c", "0,4", "2,2", "F4") + "}";
        for (auto edits = 1 + random() % 3; edits > 0; --edits) {
            const std::size_t at = random() % text.size();
            const std::size_t length = random() % 3;
            text.replace(at, length, pieces[random() % pieces.size()]);
        }
        std::string bytes = safetensors_bytes(text, std::string(round % 4 == 0 ? random() % 50 : 26, ' '));
        if (round % 7 == 0) bytes[random() % 8] ^= static_cast<char>(1 << round % 8);
        const Verdict verdict = judge_safetensors(bytes);
        if (verdict == Verdict::unsound) FAIL(text);
        ++(verdict == Verdict::sound ? accepted : refused);
    }
    CHECK(accepted > 100);
    CHECK(refused > 100);
}
