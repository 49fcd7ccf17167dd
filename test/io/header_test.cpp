// A quick, seeded version of the header fuzzer.
#include <random>

#include "header_laws.hpp"
#include "scratch.hpp"
#include "support/catch.hpp"

TEST_CASE("a mutated header is refused or sound") {
    const std::vector<std::string> pieces{"",
                                          "0",
                                          "-",
                                          "L",
                                          ",",
                                          "'",
                                          "(",
                                          ")",
                                          "[",
                                          "}",
                                          ">",
                                          "1,1,1,1,1,1,1,1,",
                                          "4294967296,",
                                          "9223372036854775807",
                                          "True",
                                          "c16",
                                          "\xff"};
    std::mt19937 random(1);
    int accepted = 0;
    int refused = 0;
    for (int round = 0; round < 20000; ++round) {
        std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }";
        for (auto edits = 1 + random() % 3; edits > 0; --edits) {
            const std::size_t at = random() % text.size();
            const std::size_t length = random() % 3;
            text.replace(at, length, pieces[random() % pieces.size()]);
        }
        std::string bytes = npy_bytes(text, std::string(random() % 200, '\0'));
        if (round % 8 == 0) bytes[random() % 12] ^= static_cast<char>(1 << round / 8 % 8);
        const Verdict verdict = judge_header(bytes);
        if (verdict == Verdict::unsound) FAIL(text);
        ++(verdict == Verdict::sound ? accepted : refused);
    }
    CHECK(accepted > 100);
    CHECK(refused > 100);
}
