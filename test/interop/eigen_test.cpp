// Eigen's matrices and Weft's arrays view each other's elements.
#include <weft/interop/eigen.hpp>
#include <weft/ops/compound.hpp>
#include <weft/ops/transpose.hpp>

#include "support/catch.hpp"

using namespace weft;

namespace {

template <class M>
concept FromEigen = requires { from_eigen(std::declval<M>()); };
template <class X>
concept ToEigen = requires { to_eigen(std::declval<X>()); };

bool holds(const auto& array, std::initializer_list<int> values) { return std::ranges::equal(array, values); }

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using AnyStrides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
using StridedVector = Eigen::Ref<const Eigen::VectorXd, 0, Eigen::InnerStride<>>;

/// Each of these takes a `Ref` as a user's function does.
template <class Ref>
double total(Ref values) {
    return values.sum();
}
template <class Ref>
const double* address(Ref values) {
    return values.data();
}

}  // namespace

TEST_CASE("matrices, maps and blocks are viewed in place") {
    Eigen::MatrixXi m{{1, 2, 3}, {4, 5, 6}};
    const Eigen::Matrix<int, 2, 3, Eigen::RowMajor> fixed = m;
    CHECK(holds(from_eigen(m), {1, 2, 3, 4, 5, 6}));
    CHECK(holds(from_eigen(fixed), {1, 2, 3, 4, 5, 6}));
    CHECK(holds(from_eigen(m.transpose()), {1, 4, 2, 5, 3, 6}));
    CHECK(holds(from_eigen(m.row(1)), {4, 5, 6}));
    CHECK(holds(from_eigen(fixed.col(1)), {2, 5}));
    CHECK(holds(from_eigen(Eigen::Map<Eigen::ArrayXXi>(m.data(), 3, 2)), {1, 5, 4, 3, 2, 6}));
    STATIC_REQUIRE(std::same_as<decltype(from_eigen(fixed)), View<const int, 2, 3>>);
    STATIC_REQUIRE(std::same_as<decltype(from_eigen(m.row(1))), View<int, dyn>>);

    from_eigen(m.block(0, 1, 2, 2)) = 0;
    CHECK(holds(from_eigen(m), {1, 0, 0, 4, 0, 0}));
}

TEST_CASE("arrays of any strides are mapped in place") {
    Array<int, 2> a{{1, 2, 3}, {4, 5, 6}};
    const Eigen::MatrixXi gram = to_eigen(a).lazyProduct(to_eigen(transpose(a)));
    CHECK(holds(from_eigen(gram), {14, 32, 32, 77}));
    const Eigen::VectorXi backwards = to_eigen(view(a.data() + 5, shape(3), {-2}));
    CHECK(holds(from_eigen(backwards), {6, 4, 2}));
    CHECK(to_eigen(view(a.data(), shape(2, 3), {0, 1})).sum() == 12);

    to_eigen(a).col(1).setZero();
    CHECK(holds(a, {1, 0, 3, 4, 0, 6}));
    STATIC_REQUIRE(std::same_as<decltype(to_eigen(std::as_const(a)).data()), const int*>);
}

TEST_CASE("contiguous data binds to a plain Ref without a copy") {
    Array<double, 1> v{1, 2, 3};
    Array<double, 2> m{{1, 2, 3}, {4, 5, 6}};
    const auto block = view(m.data() + 1, shape(2, 2), {3, 1});
    CHECK(address<Eigen::Ref<Eigen::VectorXd>>(to_eigen(v)) == v.data());
    CHECK(address<Eigen::Ref<Eigen::RowVectorXd>>(to_eigen(v)) == v.data());
    CHECK(address<Eigen::Ref<Eigen::MatrixXd>>(to_eigen(v)) == v.data());
    CHECK(address<Eigen::Ref<const Eigen::VectorXd>>(to_eigen(v)) == v.data());
    CHECK(address<const Eigen::Ref<const Eigen::VectorXd>&>(to_eigen(std::as_const(v))) == v.data());
    CHECK(address<Eigen::Ref<Eigen::VectorXd>>(to_eigen(view(m.data() + 3, shape(3)))) == m.data() + 3);
    CHECK(address<Eigen::Ref<RowMajor>>(to_eigen(m)) == m.data());
    CHECK(address<Eigen::Ref<const RowMajor>>(to_eigen(block)) == block.data());
    CHECK(total<Eigen::Ref<RowMajor>>(to_eigen(block)) == 16);

    Eigen::Ref<Eigen::VectorXd> ref = to_eigen(v);
    ref *= 2;
    CHECK(holds(v, {2, 4, 6}));
    Array<double, 2> empty(shape(3, 0));
    CHECK(total<Eigen::Ref<RowMajor>>(to_eigen(empty)) == 0);
    STATIC_REQUIRE(!std::convertible_to<decltype(to_eigen(m)), Eigen::Ref<Eigen::MatrixXd>>);
    STATIC_REQUIRE(!std::convertible_to<decltype(to_eigen(v)), Eigen::Ref<const Eigen::VectorXf>>);
    STATIC_REQUIRE(!std::convertible_to<decltype(to_eigen(std::as_const(v))), Eigen::Ref<Eigen::VectorXd>>);
}

TEST_CASE("other strides are kept by a strided Ref, copied by a const one and refused by the rest") {
    Array<double, 2> m{{1, 2, 3}, {4, 5, 6}};
    const auto column = view(m.data() + 1, shape(2), {3});
    CHECK(address<StridedVector>(to_eigen(column)) == column.data());
    CHECK(total<Eigen::Ref<Eigen::VectorXd, 0, Eigen::InnerStride<>>>(to_eigen(column)) == 7);
    CHECK(total<Eigen::Ref<const Eigen::VectorXd>>(to_eigen(column)) == 7);
    CHECK(total<Eigen::Ref<const Eigen::VectorXd>>(to_eigen(view(m.data(), shape(2, 1), {3, 1}))) == 5);
    const Eigen::Ref<const Eigen::MatrixXd> by_columns = to_eigen(m);
    CHECK(holds(from_eigen(by_columns), {1, 2, 3, 4, 5, 6}));
    CHECK_THROWS_WITH(total<Eigen::Ref<Eigen::VectorXd>>(to_eigen(column)), ContainsSubstring("not 3"));
    CHECK_THROWS_AS(total<Eigen::Ref<RowMajor>>(to_eigen(transpose(m))), ValueError);
}

TEST_CASE("a broadcast keeps its values as a Ref") {
    Array<double, 1> a{7, 100, 1000, 1e4, 1e5, 1e6};
    const auto repeated = view(a.data(), shape(3), {0});
    CHECK(total<StridedVector>(to_eigen(repeated)) == 21);
    CHECK(total<const StridedVector&>(to_eigen(repeated)) == 21);
    CHECK(total<Eigen::Ref<const Eigen::VectorXd>>(to_eigen(repeated)) == 21);
    const auto rows = view(a.data(), shape(2, 3), {0, 1});
    const auto columns = view(a.data(), shape(2, 3), {1, 0});
    CHECK(total<Eigen::Ref<const RowMajor>>(to_eigen(rows)) == 2214);
    CHECK(total<Eigen::Ref<const RowMajor, 0, AnyStrides>>(to_eigen(rows)) == 2214);
    CHECK(total<Eigen::Ref<const RowMajor, 0, AnyStrides>>(to_eigen(columns)) == 321);

    using Writable = Eigen::Ref<Eigen::VectorXd, 0, Eigen::InnerStride<>>;
    CHECK_THROWS_WITH(total<Writable>(to_eigen(repeated)), ContainsSubstring("stride of 0"));
    CHECK_THROWS_AS(total<Eigen::Ref<RowMajor>>(to_eigen(rows)), ValueError);
    CHECK(total<Writable>(to_eigen(view(a.data(), shape(1), {0}))) == 7);
}

TEST_CASE("tensors and views give one type, which is a strided Map") {
    Array<double, 1> a{1, 2};
    Array<double, 1> b{3, 4};
    auto map = to_eigen(a);
    Eigen::Map<Eigen::VectorXd, Eigen::Unaligned, Eigen::InnerStride<>>& base = map;
    STATIC_REQUIRE(std::same_as<decltype(map), decltype(to_eigen(view(a)))>);
    map = to_eigen(b);
    base += Eigen::VectorXd(map);
    CHECK(holds(a, {6, 8}));
    map = 2 * Eigen::Vector2d(1, 2);
    CHECK(holds(from_eigen(to_eigen(a)), {2, 4}));
}

TEST_CASE("what would dangle is refused") {
    STATIC_REQUIRE(FromEigen<Eigen::MatrixXf&>);
    STATIC_REQUIRE(!FromEigen<Eigen::MatrixXf>);
    STATIC_REQUIRE(!FromEigen<Eigen::Ref<const Eigen::MatrixXf>>);
    STATIC_REQUIRE(!FromEigen<decltype(Eigen::MatrixXf() + Eigen::MatrixXf())>);
    STATIC_REQUIRE(ToEigen<Array<float, 2>&>);
    STATIC_REQUIRE(!ToEigen<Array<float, 2>>);
    const auto last_owner = [] { return ArrayView<int, 1>(Array<int, 1>{1, 2}); };
    CHECK_THROWS_WITH(to_eigen(last_owner()), ContainsSubstring("last owner"));
}

TEST_CASE("the manual's example works on one matrix from both sides") {
    Eigen::MatrixXd m = Eigen::MatrixXd::Identity(3, 3);
    from_eigen(m.topRows(2)) += 1;
    const Array<double, 2> a = from_eigen(m) * 2;
    const double trace = to_eigen(a).trace();
    CHECK(trace == 10);
}
