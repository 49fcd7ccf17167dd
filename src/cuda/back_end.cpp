// A plan for the GPU, as an `Executable`.
#include "cuda/back_end.hpp"

#include <atomic>
#include <cstring>
#include <mutex>
#include <weft/core/errors.hpp>

#include "cuda/plan.hpp"
#include "program/formula_text.hpp"
#include "program/index_rule.hpp"

namespace weft::detail {
namespace cuda {
namespace {

void apply(const Patch& patch, const Frame& frame, Word* words) {
    Word& word = words[patch.word];
    const Index address = patch.address.in(frame);
    if (patch.kind == Patch::Kind::address) {
        word = static_cast<Word>(address);
    } else if (patch.kind == Patch::Kind::element) {
        std::memcpy(&word, pointer_to(address), static_cast<std::size_t>(patch.size));
    } else if (patch.kind == Patch::Kind::constant) {
        word = frame.arguments.constants.data()[patch.size];
    } else {
        const Callable& callable = *pointer_to<const Callable>(address);
        const IndexRule rule = callable.rule(callable);
        std::memcpy(&word, &rule, sizeof rule);
    }
}

std::string describe(const Launch& launch) {
    return text_of("kernel of the family ", name_of(launch.family), " in ", launch.blocks, " x ",
                   launch.threads, " threads",
                   launch.merge_blocks > 0 ? ", and one that merges its parts" : "");
}

std::string describe(const Product& product) {
    const Gemm& gemm = product.gemm;
    return text_of("cuBLAS, ", gemm.batches, " x ", PerAxis{gemm.columns, gemm.rows}, " of depth ",
                   gemm.depth);
}

std::string describe(const Upload& upload) { return text_of("copy of ", upload.bytes, " bytes to the GPU"); }

class DeviceExecutable final : public Executable {
public:
    explicit DeviceExecutable(Plan plan) : plan_(std::move(plan)) {
        waits_ = !plan_.steps.checks.empty();
        for (const Step& step : plan_.steps.list) {
            waits_ = waits_ || std::holds_alternative<Upload>(step.work);
            if (const auto* const launch = std::get_if<Launch>(&step.work)) {
                for (const Patch& patch : launch->patches) {
                    if (patch.kind == Patch::Kind::rule) callables_.push_back(patch.address);
                }
            }
        }
    }

    void run(const Arguments& arguments, KeptMemory&) const override {
        for (const Address& callable : callables_) {
            if (!pointer_to<const Callable>(callable.in({arguments}))->rule) fail_on_device(lambda_name);
        }
        Device device;
        load(device);
        const Steps& steps = plan_.steps;
        std::vector<Fault> faults(steps.checks.size());
        const Index fault_bytes = std::ssize(faults) * Index{sizeof(Fault)};
        const auto free = [&](std::byte* memory) { device.free(address_of(memory)); };
        const std::unique_ptr<std::byte, decltype(free)> arena(
            pointer_to(device.allocate(steps.arena_bytes() + fault_bytes)), free);
        const Frame frame{arguments, address_of(arena.get()), address_of(arena.get()) + steps.arena_bytes()};

        device.fill_zeros(frame.faults, fault_bytes);
        for (std::size_t k = 0; k < steps.list.size(); ++k) start(device, frame, k);
        if (waits_) device.download(faults.data(), frame.faults, fault_bytes);
        for (std::size_t k = 0; k < faults.size(); ++k) {
            if (faults[k].happened != 0) steps.checks[k](arguments, faults[k].value);
        }
    }

    Explanation explain(const Arguments& arguments) const override {
        Explanation result;
        auto step = plan_.steps.list.begin();
        for (const Group& group : plan_.groups) {
            for (; step != plan_.steps.list.end() && step->root == group.root(); ++step) {
                result.text +=
                    text_of("step ", ++result.loops, ": ",
                            std::visit([](const auto& work) { return describe(work); }, step->work), "\n");
            }
            for (auto member = group.members.rbegin(); member != group.members.rend(); ++member) {
                const Node& node = plan_.program[member->node];
                const bool is_temporary = member->node == group.root() && !node.destination;
                result.temporary_bytes +=
                    is_temporary ? static_cast<std::size_t>(node.stage.result_bytes()) : 0;
                result.text += text_of("  #", member->node + 1, " = ", text_of_node(node, arguments), ": ",
                                       detail::name_of(node.stage.type), " ", node.stage.result_extents(),
                                       node.destination ? ", to the destination\n"
                                       : is_temporary   ? ", written out\n"
                                                        : ", in registers\n");
            }
        }
        for (const char* rewrite : plan_.program.rewrites) result.text += text_of("rewrite: ", rewrite, "\n");
        const auto arena = static_cast<std::size_t>(plan_.steps.arena_bytes());
        result.scratch_bytes = arena - std::min(arena, result.temporary_bytes);
        result.text = text_of(result.loops, result.loops == 1 ? " step" : " steps", " on the GPU, ",
                              result.temporary_bytes, " bytes of temporaries, ", result.scratch_bytes,
                              " of scratch\n", result.text);
        return result;
    }

    const Program& program() const override { return plan_.program; }
    double serial_cycles() const override { return 0; }

private:
    /// All that may be missing is found before anything is written.
    void load(Device& device) const {
        if (is_loaded_.load(std::memory_order_acquire)) return;
        const std::lock_guard lock(loading_);
        while (modules_.size() < plan_.steps.list.size()) {
            const Step& step = plan_.steps.list[modules_.size()];
            const auto* const launch = std::get_if<Launch>(&step.work);
            if (std::holds_alternative<Product>(step.work)) device.open_blas();
            modules_.push_back(launch ? device.load(launch->source, launch->family == Family::fold)
                                      : Module{});
        }
        is_loaded_.store(true, std::memory_order_release);
    }

    void start(Device& device, const Frame& frame, std::size_t k) const {
        const Step& step = plan_.steps.list[k];
        if (const auto* const launch = std::get_if<Launch>(&step.work)) {
            Word words[most_argument_words];
            std::ranges::copy(launch->words, words);
            for (const Patch& patch : launch->patches) apply(patch, frame, words);
            device.launch(modules_[k].run, launch->blocks, launch->threads, words);
            if (launch->merge_blocks > 0)
                device.launch(modules_[k].merge, launch->merge_blocks, launch->threads, words);
        } else if (const auto* const product = std::get_if<Product>(&step.work)) {
            const auto& [a, b, c] = product->addresses;
            device.multiply(product->gemm, {a.in(frame), b.in(frame), c.in(frame)},
                            product->workspace.in(frame));
        } else {
            const auto& [to, from, bytes] = std::get<Upload>(step.work);
            device.upload(to.in(frame), pointer_to(from.in(frame)), bytes);
        }
    }

    Plan plan_;
    std::vector<Address> callables_;
    bool waits_ = false;  // to learn of bad values, or before the host's memory may change

    mutable std::mutex loading_;
    mutable std::atomic<bool> is_loaded_ = false;
    mutable std::vector<Module> modules_;  // for each step
};

}  // namespace
}  // namespace cuda

std::shared_ptr<const Executable> compile_for_device(Program program, bool fuses) {
    return std::make_shared<cuda::DeviceExecutable>(cuda::make_plan(std::move(program), fuses));
}

}  // namespace weft::detail
