// A plan, as an `Executable`.
#include "cpu/back_end.hpp"

#include "cpu/execute.hpp"
#include "cpu/explain.hpp"

namespace weft::detail {
namespace {

class CpuExecutable final : public Executable {
public:
    explicit CpuExecutable(Plan plan) : plan_(std::move(plan)) {}

    void run(const Arguments& arguments, KeptMemory& memory) const override {
        execute(plan_, arguments, memory);
    }
    Explanation explain(const Arguments& arguments) const override { return explain_plan(plan_, arguments); }
    const Program& program() const override { return plan_.program; }

    double serial_cycles() const override {
        double cycles = 0;
        for (const Loop& loop : plan_.loops) cycles += loop.parallel ? 0 : loop.cycles;
        return cycles;
    }

private:
    Plan plan_;
};

}  // namespace

std::shared_ptr<const Executable> compile_for_cpu(Program program, bool fuses) {
    return std::make_shared<CpuExecutable>(make_plan(std::move(program), machine(), fuses));
}

}  // namespace weft::detail
