// The entry point of every test program.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

// ThreadSanitizer sees the calls of TBB's library to `delete` and `memcmp`, but not what orders them.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __tsan_default_suppressions() { return "called_from_lib:libtbb.so\n"; }

int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
