// The derivatives of `lgamma`.
#include <boost/math/special_functions/polygamma.hpp>
#include <weft/engine/sleef.hpp>

namespace weft::detail {

double polygamma(double order, double x) {
    using namespace boost::math::policies;
    using Quiet = policy<domain_error<ignore_error>, pole_error<ignore_error>, overflow_error<ignore_error>,
                         evaluation_error<ignore_error>, rounding_error<ignore_error>>;
    if (!std::isfinite(x)) return x > 0 ? (order == 0 ? x : 0) : std::numeric_limits<double>::quiet_NaN();
    return boost::math::polygamma(static_cast<int>(order), x, Quiet());
}

}  // namespace weft::detail
