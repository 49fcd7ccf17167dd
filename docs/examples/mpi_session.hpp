// Keeps MPI running for the examples that use it.
#pragma once

#include <mpi.h>

struct MpiSession {
    MpiSession() {
        // Weft has threads, but only the one that calls it calls MPI.
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &process);
    }
    MpiSession(const MpiSession&) = delete;
    MpiSession& operator=(const MpiSession&) = delete;
    ~MpiSession() { MPI_Finalize(); }

    int process = 0;
};
