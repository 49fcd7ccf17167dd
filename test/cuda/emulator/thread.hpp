// What the emulator and a kernel that was compiled for the host know of each other.
#pragma once

namespace emulator {

/// The thread that is running.
struct Thread {
    struct {
        unsigned x;
    } thread_index, block_index, grid_size;
    void (*meet_block)();
    unsigned (*exchange)(unsigned value, unsigned with_thread);
};

struct Kernel {
    void (*call)(const void* arguments);
    Thread* thread;
    unsigned most_threads;
    bool threads_meet;  // at barriers or shuffles
};

}  // namespace emulator
