#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace nadir::cli {

/// A file that is fit to send to strangers. It has no path outside the system's own folders, and no GPU's
/// UUID.
class ReportFile {
public:
    /// Throws if the file cannot be written.
    explicit ReportFile(const std::filesystem::path &path);

    /// The text is handed to the system at once, as the next test may stop this process for good.
    void add(std::string lines);

private:
    std::filesystem::path path_;
    std::ofstream file_;
    /// Paths that may have spaces, and so cannot be told from the words after them. The longest come first.
    std::vector<std::string> knownPaths_;
};

} // namespace nadir::cli
