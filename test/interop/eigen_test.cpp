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
