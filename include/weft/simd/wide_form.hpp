// Compiles a loop around a user's function a second time, for wider vectors than the file's flags allow.
#pragma once

#include <weft/engine/block.hpp>
#include <weft/simd/prelude.hpp>

namespace weft::detail::inline WEFT_BUILD {

#if defined(__x86_64__) && defined(__OPTIMIZE__)
/// It leaves out FMA, so the function is rounded as it is everywhere else in its file.
template <auto Loop, class... A>
[[gnu::target("avx2")]] void wide_form(A... arguments) {
    Loop(arguments...);
}
#endif

/// The form of `Loop`, which is `WEFT_INLINE`, that is fastest with the instruction set in use.
template <auto Loop>
auto fastest_form() {
    return []<class... A>(void (*plain)(A...)) {
#if defined(__x86_64__) && defined(__OPTIMIZE__)
        if (isa_in_use() != Isa::baseline) return &wide_form<Loop, A...>;
#endif
        return plain;
    }(Loop);
}

}  // namespace weft::detail::inline WEFT_BUILD
