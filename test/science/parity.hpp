// Connects a program to parity.py. That gives it random arrays, and evaluates in NumPy and SciPy the formula
// under which each result is saved.
#pragma once

#include <weft/weft.hpp>

namespace parity {

class Session {
public:
    explicit Session(const std::filesystem::path& folder)
        : folder_(folder),
          inputs_(folder / "inputs.npz"),
          is_strided_(weft::item(inputs_.load<bool, 0>("strided"))) {}

    /// Row-major, or else stored transposed and backwards.
    template <class T, std::size_t Rank>
    weft::ArrayView<const T, Rank> input(std::string_view name) const {
        const auto values = inputs_.load<T, Rank>(name);
        if (!is_strided_) return values;
        return weft::flip(weft::transpose(weft::eval(weft::transpose(weft::flip(values)))));
    }

    void expect(const std::string& formula, const weft::Expression auto& result) {
        results_.push_back(weft::named(formula, result));
    }

    template <class... Results>
    void expect(const std::string& formula, const std::tuple<Results...>& results) {
        int k = 0;
        std::apply(
            [&](const auto&... each) { (expect(formula + "[" + std::to_string(k++) + "]", each), ...); },
            results);
    }

    void save() const { weft::save_npz(folder_ / "results.npz", results_); }

private:
    std::filesystem::path folder_;
    weft::NpzFile inputs_;
    bool is_strided_;
    std::vector<weft::NamedArray> results_;
};

/// Calls `cases` with a session and a value of the element type that the command line names.
template <class... T>
int run(int argc, char** argv, const auto& cases) {
    if (argc != 3) return 2;
    Session session(argv[1]);
    ((weft::detail::name_of(weft::detail::element_type_of<T>()) == argv[2] ? cases(session, T{}) : void()),
     ...);
    session.save();
    return 0;
}

}  // namespace parity
