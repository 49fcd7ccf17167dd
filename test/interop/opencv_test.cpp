// The manual's way to wrap an OpenCV image whose rows are padded.
#include <opencv2/core.hpp>
#include <weft/ops/slice.hpp>

#include "support/catch.hpp"

using namespace weft;

namespace {

ArrayView<std::uint8_t, 3> pixels_of(cv::Mat& image) {
    if (image.dims != 2 || image.depth() != CV_8U) throw ValueError("expected an 8-bit image");
    const auto row_stride = static_cast<Index>(image.step1());
    return view(image.ptr<std::uint8_t>(), shape(image.rows, image.cols, image.channels()),
                {row_stride, image.channels(), 1});
}

}  // namespace

TEST_CASE("writing a region of an image leaves the padding of its rows alone") {
    const cv::Mat frame = cv::Mat::zeros(4, 7, CV_8UC3);
    cv::Mat region = frame(cv::Rect(1, 1, 5, 2));
    slice(pixels_of(region), all, all, 2) = 255;  // the red channel
    CHECK(cv::sum(region) == cv::Scalar(0, 0, 2550));
    CHECK(cv::sum(frame) == cv::sum(region));
}
