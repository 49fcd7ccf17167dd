// Chooses digits, notation and padding for floating numbers as NumPy does.
#include "number_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace weft::detail {
namespace {

/// NumPy's default `precision`.
constexpr int max_fraction_digits = 8;

/// A magnitude as `whole`.`fraction` times ten to the `exponent`.
struct Decimal {
    std::string whole;
    std::string fraction;
    int exponent = 0;
};

template <class... Arguments>
std::string chars_of(Arguments... arguments) {
    std::array<char, 64> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr};
}

Decimal split(const std::string& text) {
    const std::size_t e = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), e);
    return {text.substr(0, point), point < e ? text.substr(point + 1, e - point - 1) : "",
            e < text.size() ? std::stoi(text.substr(e + 1)) : 0};
}

/// Apple's library lacks floating `from_chars`. Text with no point reads alike in every locale.
double value_of(const Decimal& number) {
    const auto exponent = number.exponent - std::ssize(number.fraction);
    return std::stod(number.whole + number.fraction + 'e' + std::to_string(exponent));
}

double rounded_to(ElementType type, double value) {
    switch (type) {
        case ElementType::float16: return float16(value);
        case ElementType::bfloat16: return bfloat16(value);
        case ElementType::float32: return static_cast<float>(value);
        default: return value;
    }
}

/// The fewest digits that read back as `magnitude`, with one before the point.
Decimal shortest(double magnitude, ElementType type) {
    constexpr auto scientific = std::chars_format::scientific;
    if (type == ElementType::float64) return split(chars_of(magnitude, scientific));
    if (type == ElementType::float32) return split(chars_of(static_cast<float>(magnitude), scientific));
    for (int digits = 0;; ++digits) {
        Decimal number = split(chars_of(magnitude, scientific, digits));
        if (rounded_to(type, value_of(number)) == magnitude) return number;
    }
}

Decimal without_exponent(const Decimal& number) {
    std::string digits = number.whole + number.fraction;
    if (number.exponent < 0)
        return {"0", std::string(static_cast<std::size_t>(-number.exponent - 1), '0') + digits};
    const auto point = static_cast<std::size_t>(number.exponent) + 1;
    digits.resize(std::max(digits.size(), point), '0');
    return {digits.substr(0, point), digits.substr(point)};
}

/// The shortest digits, or if they are too many, the value rounded.
Decimal limited(double magnitude, ElementType type, std::chars_format notation) {
    Decimal number = shortest(magnitude, type);
    if (notation == std::chars_format::fixed) number = without_exponent(number);
    if (std::ssize(number.fraction) > max_fraction_digits) {
        number = split(chars_of(magnitude, notation, max_fraction_digits));
        number.fraction.erase(number.fraction.find_last_not_of('0') + 1);
    }
    return number;
}

std::string sign_of(double value, bool plus_sign) {
    if (std::signbit(value) && !std::isnan(value)) return "-";
    return plus_sign ? "+" : "";
}

std::string non_finite(double value, bool plus_sign) {
    return sign_of(value, plus_sign) + (std::isnan(value) ? "nan" : "inf");
}

std::string exponent_text(int exponent, std::size_t width) {
    std::string digits = std::to_string(std::abs(exponent));
    digits.insert(0, width - std::min(width, digits.size()), '0');
    return (exponent < 0 ? "e-" : "e+") + digits;
}

std::chars_format notation_for(const std::vector<double>& values, ElementType type) {
    double least = HUGE_VAL;
    double most = 0;
    for (const double value : values) {
        if (!std::isfinite(value) || value == 0) continue;
        least = std::min(least, std::abs(value));
        most = std::max(most, std::abs(value));
    }
    const bool spread =
        most >= 1e8 || least < rounded_to(type, 1e-4) || rounded_to(type, most / least) > 1000;
    return spread ? std::chars_format::scientific : std::chars_format::fixed;
}

/// The widths that fit every number of an array.
class Columns {
public:
    Columns(const std::vector<double>& values, ElementType type, bool plus_sign)
        : type_(type), plus_sign_(plus_sign), notation_(notation_for(values, type)) {
        std::size_t widest_word = 0;
        for (const double value : values) {
            if (std::isfinite(value)) {
                const Decimal number = limited(std::abs(value), type, notation_);
                whole_ = std::max(whole_, sign_of(value, plus_sign).size() + number.whole.size());
                fraction_ = std::max(fraction_, number.fraction.size());
                if (std::abs(number.exponent) >= 100) exponent_ = 3;
            } else {
                widest_word = std::max(widest_word, non_finite(value, plus_sign).size());
            }
        }
        const std::size_t exponent = notation_ == std::chars_format::scientific ? 2 + exponent_ : 0;
        width_ = std::max(widest_word, whole_ + 1 + fraction_ + exponent);
    }

    std::string word(double value) const {
        if (!std::isfinite(value)) return right_aligned(non_finite(value, plus_sign_), width_);
        Decimal number = limited(std::abs(value), type_, notation_);
        if (notation_ == std::chars_format::fixed) {
            number.fraction.resize(fraction_, ' ');
        } else {
            if (number.fraction.size() < fraction_) {
                number = split(chars_of(std::abs(value), notation_, static_cast<int>(fraction_)));
            }
            number.fraction += exponent_text(number.exponent, exponent_);
        }
        return right_aligned(sign_of(value, plus_sign_) + number.whole + '.' + number.fraction, width_);
    }

private:
    ElementType type_;
    bool plus_sign_;
    std::chars_format notation_;
    std::size_t whole_ = 0;
    std::size_t fraction_ = 0;
    std::size_t exponent_ = 2;
    std::size_t width_ = 0;
};

/// A whole number gets no point.
std::string bare(double value, ElementType type, bool plus_sign) {
    if (!std::isfinite(value)) return non_finite(value, plus_sign);
    const double magnitude = std::abs(value);
    const bool positional = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
    const Decimal digits = shortest(magnitude, type);
    const Decimal number = positional ? without_exponent(digits) : digits;
    return sign_of(value, plus_sign) + number.whole + (number.fraction.empty() ? "" : ".") + number.fraction +
           (positional ? "" : exponent_text(number.exponent, 2));
}

}  // namespace

std::string right_aligned(const std::string& text, std::size_t width) {
    return std::string(width - std::min(width, text.size()), ' ') + text;
}

std::vector<std::string> aligned_floats(const std::vector<double>& values, ElementType type, bool plus_sign) {
    const Columns columns(values, type, plus_sign);
    std::vector<std::string> words(values.size());
    std::ranges::transform(values, words.begin(), [&](double value) { return columns.word(value); });
    return words;
}

std::string lone_float(double value, ElementType type) {
    const std::string text = bare(value, type, false);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string lone_complex(std::complex<double> value, ElementType part_type) {
    if (value.real() == 0 && !std::signbit(value.real())) return bare(value.imag(), part_type, false) + 'j';
    return '(' + bare(value.real(), part_type, false) + bare(value.imag(), part_type, true) + "j)";
}

}  // namespace weft::detail
