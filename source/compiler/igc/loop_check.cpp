#include "compiler/igc/loop_check.h"

#include "base/text.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <utility>

namespace nadir::compiler {
namespace {

namespace fs = std::filesystem;

/// One basic block of LLVM's text. The pass changes only operands, so the lines of both modules correspond.
struct Block {
    std::vector<std::string> before, after;
};

std::vector<std::string_view> wordsOf(std::string_view line) {
    return split(line, " ,()[]<>{}");
}

bool isBroken(const Block &block) {
    if (block.before == block.after)
        return false;
    // "br i1 %condition, label %first, label %second"
    const std::vector<std::string_view> branch = wordsOf(block.after.back());
    const std::string self = "%" + block.after.front().substr(0, block.after.front().find(':'));
    if (branch.size() < 7 || branch[0] != "br" || (branch[4] != self && branch[6] != self))
        return false;
    // A value that was rightly replaced, for a branch before the loop, is gone from the comparison too.
    std::vector<std::string_view> compared;
    for (const std::string &line : block.after)
        if (trim(line).starts_with(text("{} = ", branch[2])))
            compared = wordsOf(line);
    for (size_t i = 0; i < block.before.size(); ++i) {
        const std::vector<std::string_view> before = wordsOf(block.before[i]),
                                            after = wordsOf(block.after[i]);
        // What a phi gets from the round before is rightly replaced.
        if (std::ranges::count(before, "phi") != 0)
            continue;
        for (const std::string_view value : compared)
            if (value.starts_with('%') &&
                std::ranges::count(after, value) < std::ranges::count(before, value))
                return true;
    }
    return false;
}

bool showBrokenLoop(std::ifstream before, std::ifstream after) {
    Block block;
    for (std::string old, changed; std::getline(before, old) && std::getline(after, changed);) {
        if (!changed.empty() && changed != "}") {
            // Blocks come before the metadata, which is most of a module with debug information.
            if (changed.starts_with('!'))
                break;
            block.before.push_back(old);
            block.after.push_back(changed);
        } else if (isBroken(std::exchange(block, {}))) {
            return true;
        }
    }
    return false;
}

} // namespace

bool hasBrokenLoop(const fs::path &folder) {
    // The names are numbered in the order in which the modules were written.
    std::set<fs::path> modules;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder))
        if (entry.path().extension() == ".ll")
            modules.insert(entry.path());
    const fs::path *before = nullptr;
    for (const fs::path &module : modules) {
        if (module.filename().native().find("_before_") != std::string::npos)
            before = &module;
        else if (before != nullptr && showBrokenLoop(std::ifstream(*before), std::ifstream(module)))
            return true;
    }
    return false;
}

} // namespace nadir::compiler
