// A 2-D Fourier transform on any number of processes: along the rows, then along the columns.
#include <iostream>
#include <weft/fft.hpp>
#include <weft/mpi.hpp>

#include "mpi_session.hpp"

int main() {
    using namespace weft;
    const MpiSession session;
    const auto image = random_normal<double>(shape(64, 48), 1);

    Sharded<std::complex<double>, 2> rows(MPI_COMM_WORLD, image.shape());
    rows.local() = fft<1>(narrow<0>(image, rows.first(), rows.local().shape()[0]));
    auto columns = reshard(rows, 1);
    columns.local() = fft<0>(columns.local());

    const double error = item(max(abs(all_gather(columns) - fft<0, 1>(image))));
    if (session.process == 0) std::cout << "the greatest difference from one process is " << error << '\n';
    return error < 1e-11 ? 0 : 1;
}
