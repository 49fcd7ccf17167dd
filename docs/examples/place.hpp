// Lets an example take `--gpu`, which decides only where its tensors are made.
#pragma once

#include <string_view>
#include <weft/weft.hpp>

class Placer {
public:
    /// Takes `--gpu` out of the arguments.
    Placer(int& argc, char** argv) {
        const int given = std::exchange(
            argc, static_cast<int>(std::remove(argv, argv + argc, std::string_view("--gpu")) - argv));
        uses_gpu_ = argc < given;
    }

    /// A tensor with the values of `e`.
    template <weft::RealExpression E>
    auto operator()(const E& e) const {
        return uses_gpu_ ? weft::to_device(e) : weft::to_host(e);
    }

private:
    bool uses_gpu_;
};
