// Weft after the system headers that define short names as macros.
#include <complex.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <termios.h>

#include "support/catch.hpp"

#if __has_include(<sys/sysmacros.h>)
#include <sys/sysmacros.h>
#endif

// As X11's and curses' headers define them, among others.
#define None 0L
#define Bool int
#define Status int
#define Success 0
#define True 1
#define False 0
#define Always 2
#define Above 0
#define Below 1
#define Complex 0
#define Convex 2
#define Expose 12
#define Unsorted 0
#define OK 0
#define ERR (-1)

#include <weft/weft.hpp>

TEST_CASE("Weft compiles among common macros") {
    const weft::Array<float, 2> x{{1, 2}, {3, 4}};
    CHECK(weft::item(weft::sum(weft::einsum<"ij,jk">(x, x))) == 54);
}
