#pragma once

#include <fstream>
#include <string>

namespace nadir::cli {

/// Throws if anything that was written to the stream is lost.
void flush(std::ostream &stream, std::string_view name);

/// A file that the user has named, or the standard output for "-".
class Output {
public:
    /// Throws as the constructor would, but leaves the file as it is, or absent.
    static void probe(const std::string &path);

    explicit Output(const std::string &path);
    std::ostream &stream();
    void finish();

private:
    std::string path_;
    std::ofstream file_;
};

} // namespace nadir::cli
