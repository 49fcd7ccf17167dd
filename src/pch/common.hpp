// The headers that most of the library's files include, which Meson compiles once.
#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <complex>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>
