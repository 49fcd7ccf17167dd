// For timing the compiler: one fused product, or with a COUNT of 9 also eight other expressions.
#include <weft/weft.hpp>

using namespace weft;
using Matrix = Array<float, 2>;
using Vector = Array<float, 1>;

void layer(Matrix& y, const Matrix& x, const Matrix& w, const Vector& b) { y = relu(matmul(x, w) + b); }

#if COUNT == 9
void others(Matrix& y, Vector& z, const Matrix& a, const Matrix& b, const Vector& v) {
    y = a * b + a / v - 1;
    y = 0.5 * (a + transpose(a));
    y = (a - v) * v;
    y = where(a > b, a, sqrt(b));
    y = tanh(matmul(transpose(a), b) * 2);
    y = exp(-square(slice(a, range(1, none)) - slice(a, range(none, -1))));
    z = sum<1>(a * b);
    z = max<0>(abs(a - b));
}
#endif
