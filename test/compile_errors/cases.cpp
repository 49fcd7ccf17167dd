// Programs that must not compile. check.py builds each line that ends in a `refused` comment by itself,
// and expects every message that follows the colon, with `|` between them.
#include <weft/weft.hpp>

using namespace weft;

void misuse([[maybe_unused]] Tensor<float, 2, 3>& a, [[maybe_unused]] Tensor<float, 4, 5>& b,
            [[maybe_unused]] Array<float, 2>& x, [[maybe_unused]] Array<int, 2>& whole) {
#if 0
    // clang-format off
    // Static shapes. On g++ each gives at most 15 lines.
    auto e = a + b;                           // refused briefly: do not broadcast | <2, 3> | <4, 5>
    auto e = where(a > 0, a * 2, exp(b));     // refused briefly: do not broadcast | <2, 3> | <4, 5>
    auto e = matmul(a, b);                    // refused briefly: inner extents differ | 3 | 4
    a = b * 2;                                // refused briefly: shapes differ | <4, 5> | <2, 3>
    a += b;                                   // refused briefly: broadcast | <4, 5> | <2, 3>
    view(a) = b;                              // refused briefly: does not broadcast | <4, 5> | <2, 3>
    Tensor<float, 2, 3> c = b;                // refused briefly: shapes differ | <4, 5> | <2, 3>
    auto e = broadcast(a, b.shape());         // refused briefly: does not broadcast | <2, 3> | <4, 5>
    auto e = reshape(a, b.shape());           // refused briefly: numbers of elements differ | 6 | 20
    auto e = concatenate<0>(a, b);            // refused briefly: differ off the joined axis | <2, 3> | <4, 5>
    auto e = einsum<"ij,jk->ik">(a, b);       // refused briefly: extents_of_a_label_differ | <2, 3> | <4, 5>
    auto e = det(a);                          // refused briefly: not square | 2 | 3
    auto e = squeeze<1>(a);                   // refused briefly: an extent is not 1
    auto e = split<1, 2>(a);                  // refused briefly: not a multiple
    auto e = item(a);                         // refused briefly: shapes differ | <2, 3>
    auto e = InlineTensor<int, 2>() + InlineTensor<int, 3>();  // refused briefly: do not broadcast | <2> | <3>

    // Static axes and subscripts.
    auto e = transpose<0, 0>(x);              // refused briefly: out of range for the rank, or repeated
    auto e = transpose<0, 2>(x);              // refused briefly: out of range for the rank, or repeated
    auto e = transpose(x, {0, 1, 2});         // refused briefly: names each axis once
    auto e = sum<2>(x);                       // refused briefly: out of range for the rank, or repeated
    auto e = sum<1, -1>(x);                   // refused briefly: out of range for the rank, or repeated
    auto e = softmax<2>(x);                   // refused: out of range for the rank, or repeated
    auto e = einsum<"ijk->i">(x);             // refused briefly: subscripts_do_not_match_rank
    auto e = einsum<"ij->k">(x);              // refused briefly: output_label_repeated_or_not_in_any_operand
    auto e = einsum<"ij,jk">(x);              // refused briefly: wrong_number_of_operands
    auto e = einsum<"i1">(x);                 // refused briefly: bad_character

    // Wrong ranks and types, and writes that would not do what they seem to.
    auto e = sum(x, 1);                       // refused: no matching function | sum
    auto e = x(1);                            // refused: no match
    auto e = slice(x, 0, 0, 0);               // refused: no matching function | slice
    auto e = transpose_indices(x, a.shape(), {1, 0});  // refused: no matching function | IntegerExpression
    whole = x;                                // refused: ConvertsWithoutCast
    whole += 0.5;                             // refused: ConvertsWithoutCast
    auto e = view(std::vector<float>(3));     // refused: no matching function | view
    auto e = slice(x, 0) * 2; e = slice(x, 1) * 2;     // refused: deleted
    auto v = view(x), w = view(x); std::swap(v, w);    // refused: deleted
    auto e = rearrange<"a b -> a width">(x);  // refused briefly: axis_is_only_on_one_side | "b"
    auto e = rearrange<"a (b c) -> a b c">(x);  // refused briefly: axis_needs_an_extent | "c"
    auto e = rearrange<"a (b c) -> a b c">(a, extent<"b">(known<2>));  // refused briefly: extents_do_not_fit | "b"

    // Writing to a temporary tensor is a warning, which check.py makes an error.
    compress(x < 0, x) = 0;                   // refused: deprecated | temporary tensor
    eval(x) += 1;                             // refused: deprecated | temporary tensor
    scatter_add(eval(x), arange(1), 1);       // refused: deprecated | temporary tensor
    gemm(1, x, x, 0, eval(x));                // refused: deprecated | temporary tensor
    // clang-format on
#endif
}
