#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace nadir::compiler {

/// Build flags as Intel's compiler takes them.
class OclocOptions {
public:
    /// As Options::read().
    std::string read(std::string_view flags);

    /// For a module that has `double`, on a GPU that has no instructions for it.
    void emulateDouble() { emulatesDouble_ = true; }
    bool emulatesDouble() const { return emulatesDouble_; }
    /// For a module whose calls cannot all be inlined.
    void keepCalls() { keepsCalls_ = true; }

    bool isLibrary() const;
    OclocOptions asLibrary() const;
    bool optimizes() const { return optimize_; }
    OclocOptions withoutOptimization() const;
    /// With those that every module gets.
    std::string spell() const;

private:
    std::set<std::string_view> chosen_;
    std::string_view registers_;
    bool optimize_ = true;
    bool emulatesDouble_ = false;
    bool keepsCalls_ = false;
};

} // namespace nadir::compiler
