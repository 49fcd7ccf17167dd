// Times Weft on the GPU, and prints each workload's name and its seconds. gpu.py has the same in PyTorch.
#include <chrono>
#include <iostream>
#include <weft/weft.hpp>

using namespace weft;

namespace {

/// The calls of a run are queued together, so the time of one is that of the device or of the host, if
/// longer.
void report(const char* name, int calls, const auto& statement) {
    constexpr int runs = 5;
    double least = INFINITY;
    statement();
    for (int run = 0; run < runs; ++run) {
        synchronize();
        const auto start = std::chrono::steady_clock::now();
        for (int call = 0; call < calls; ++call) statement();
        synchronize();
        least =
            std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::cout << name << ' ' << least / calls << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) throw Error("usage: gpu_bench SIDE CALLS");
    const Index side = std::stol(argv[1]);
    const int calls = std::stoi(argv[2]);
    const Array<float, 2> a = to_device(random_normal<float>(shape(side, side), 1)), b = a + 1;
    const Array<float, 1> gain = slice(a, 0), bias = slice(a, 1);
    Array<float, 2> out = a;
    Array<float, 1> line = gain, few = slice(gain, range(0, 32));
    Tensor<float> total = sum(gain);
    const auto images = reshape(a, -1, 16, 16, 16);
    Array<float, 4> turned = images;

    report("copy", calls, [&] {
        detail::copy_on_device(detail::first_element(out), detail::first_element(a),
                               a.size() * Index{sizeof(float)});
    });
    report("chain", calls, [&] { out = a * b + 2 * a - 1; });
    report("gelu", calls, [&] { out = gelu(a + gain); });
    report("transpose", calls, [&] { out = transpose(a); });
    report("channels_last", calls, [&] { turned = transpose<0, 2, 3, 1>(images); });
    report("sum", calls, [&] { total = sum(a); });
    report("sum_rows", calls, [&] { line = sum<1>(a); });
    report("sum_columns", calls, [&] { line = sum<0>(a); });
    report("softmax", calls, [&] { out = softmax(a); });
    report("layer_norm", calls, [&] { out = layer_norm(a, gain, bias); });
    report("matmul", calls, [&] { out = matmul(a, b); });
    report("small", 100 * calls, [&] { few = few * 0.5F + 1; });
} catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
