// A Kalman filter of position and velocity in a plane, over a batch of tracks with missing measurements.
#include "example.hpp"

using namespace weft;

/// `measured` is [time, track, 2], with NaN where a track was not seen. Returns the last state of each.
Array<double, 2> kalman(const Array<double, 3>& measured) {
    const Index tracks = measured.shape()[1];
    const Array<double, 2> motion = eye(4) + 0.1 * eye(4, 4, 2);
    Array<double, 3> state(shape(tracks, 4, 1));
    Array<double, 3> covariance = broadcast(10 * eye(4), shape(tracks, 4, 4));
    const auto position = range(0, 2);

    for (const auto& now : unstack(expand_dims<-1>(measured))) {
        assign(into(state, covariance), matmul(motion, state),
               matmul(matmul(motion, covariance), transpose(motion)) + 0.01 * eye(4));
        const auto rows = slice(covariance, all, position);
        const auto gain = matrix_transpose(solve(slice(rows, all, all, position) + 0.25 * eye(2), rows));
        const auto seen = !any_of<1>(isnan(now), keepdims);
        assign(into(state, covariance),
               where(seen, state + matmul(gain, now - slice(state, all, position)), state),
               where(seen, covariance - matmul(gain, rows), covariance));
    }
    return squeeze<2>(state);
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    example.run([measured = example.input<3, double>("measured")] { return kalman(measured); });
}
