// The arrays that check_gdb.py looks at, stopped in `look`.
#include <weft/arrays/view.hpp>

extern "C" [[gnu::noinline]] void look() { asm(""); }

int main() {
    using namespace weft;
    Array<int, 2> tensor{{1, 2}, {3, 4}};
    const Tensor<float16> half(1.5);
    const Array<float, 2> empty;
    [[maybe_unused]] const InlineTensor<std::int8_t, 1, 2> small{{65, -1}};
    [[maybe_unused]] const auto backwards = view(tensor.data() + 3, shape(2), {-2});
    look();
}
