// A folder for one test's files, in which real NumPy can be run.
#pragma once

#include <filesystem>
#include <string>

/// The working directory while it lives.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

private:
    std::filesystem::path before_ = std::filesystem::current_path();
    std::filesystem::path folder_;
};

/// Runs Python with NumPy imported as `np`, and says whether it succeeded.
bool numpy(const std::string& program);

std::string contents_of(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& contents);

/// A version 1 file with any text as its dictionary.
std::string npy_bytes(const std::string& dictionary, const std::string& data = "");

/// A safetensors file with any text as its header.
std::string safetensors_bytes(const std::string& header, const std::string& data = "");
