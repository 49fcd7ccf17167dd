// The threads of a block as fibers. Each runs as far ahead of the others as the barriers allow, in an order
// that flips from one block or launch to the next, so a missing barrier gives a wrong result every time.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "cuda/emulator/emulator.hpp"

namespace emulator {
namespace {

constexpr unsigned warp_size = 32, most_threads = 1024;
constexpr std::size_t stack_bytes = 256 << 10;

enum class Waits { nothing, warp, block, finished };

struct Fiber {
    void* registers[5] = {};
    Waits waits = Waits::nothing;
    unsigned offered = 0, shown = 0;
};

Fiber scheduler, fibers[most_threads];
Fiber* running = nullptr;
const Kernel* kernel = nullptr;
const void* arguments = nullptr;

// Unlike `swapcontext`, these make no system call.
[[gnu::noinline]] void resume(Fiber& fiber) { __builtin_longjmp(fiber.registers, 1); }
[[gnu::noinline]] void switch_stacks(Fiber& from, Fiber& to) {
    running = &to;
    if (__builtin_setjmp(from.registers) == 0) resume(to);
}

/// The compiler must not see that call's body, which would tell it that registers and memory stay as they
/// are.
void (*volatile jump)(Fiber&, Fiber&) = switch_stacks;

void wait_for(Waits what) {
    running->waits = what;
    jump(*running, scheduler);
}

void work() {
    for (;; kernel->call(arguments)) wait_for(Waits::finished);
}

[[gnu::noinline]] void enter_new_stack() {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp =
        mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    context.uc_stack.ss_size = stack_bytes;
    makecontext(&context, work, 0);
    setcontext(&context);
}

[[gnu::noinline]] void create(Fiber& fiber) {
    running = &fiber;
    if (__builtin_setjmp(scheduler.registers) == 0) enter_new_stack();
}

/// What all of `group` wait for.
Waits agreed(std::span<const Fiber> group) {
    if (std::ranges::all_of(group, [&](const Fiber& fiber) { return fiber.waits == group[0].waits; }))
        return group[0].waits;
    std::fputs("emulator: some threads wait at a barrier or a shuffle that others do not reach\n", stderr);
    std::abort();
}

void run_warp(unsigned first, bool backwards) {
    const std::span warp(fibers + first, warp_size);
    unsigned& thread = kernel->thread->thread_index.x;
    do {
        for (Fiber& fiber : warp) fiber.shown = fiber.offered;
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            thread = first + (backwards ? warp_size - 1 - lane : lane);
            kernel->threads_meet ? jump(scheduler, fibers[thread]) : kernel->call(arguments);
        }
    } while (kernel->threads_meet && agreed(warp) == Waits::warp);
}

}  // namespace

void run_grid(const Kernel& what, unsigned blocks, unsigned threads, const void* given) {
    static unsigned launches = 0;
    const bool backwards = ++launches % 2 != 0;
    kernel = &what;
    arguments = given;
    Thread& current = *what.thread;
    current.grid_size.x = blocks;
    if (what.threads_meet) {
        current.meet_block = [] { wait_for(Waits::block); };
        current.exchange = [](unsigned value, unsigned with_thread) {
            running->offered = value;
            wait_for(Waits::warp);
            return fibers[with_thread].shown;
        };
        for (Fiber& fiber : std::span(fibers, threads)) {
            if (fiber.waits == Waits::nothing) create(fiber);
        }
    }
    for (unsigned block = 0; block < blocks; ++block) {
        current.block_index.x = backwards ? blocks - 1 - block : block;
        const bool flipped = backwards != (block % 2 != 0);
        do {
            for (unsigned first = 0; first < threads; first += warp_size)
                run_warp(flipped ? threads - warp_size - first : first, flipped);
        } while (what.threads_meet && agreed({fibers, threads}) == Waits::block);
    }
}

}  // namespace emulator
