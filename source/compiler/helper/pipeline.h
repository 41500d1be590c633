// Nadir's own passes, by name.
//
// A pass reads and writes nothing but the module: what later passes need to know of its decisions is in the
// IR, as attributes and module flags. So any pass can be run alone on a dump, which is how tests/compiler
// checks each one.
#pragma once

#include <llvm/IR/Module.h>

#include <functional>

namespace nadir::compiler {

class Pipeline {
public:
    using Unit = std::unique_ptr<llvm::Module>;

    void add(llvm::StringRef name, std::function<void(llvm::Module &)> pass);
    /// For a pass that may replace the module.
    void addReplacing(llvm::StringRef name, std::function<void(Unit &)> pass);

    /// `names` has commas between them. Rejects one that is not known.
    void run(Unit &module, llvm::StringRef names) const;

    /// From now on, writes the IR to standard error before or after each of these passes, or "all".
    void printBefore(llvm::StringRef names) { before_ = namesToPrint(names); }
    void printAfter(llvm::StringRef names) { after_ = namesToPrint(names); }

    /// From now on, writes how long each pass takes.
    void printTimes() { printsTimes_ = true; }

private:
    struct Pass {
        std::string name;
        std::function<void(Unit &)> run;
    };

    const Pass &find(llvm::StringRef name) const;
    std::vector<std::string> namesToPrint(llvm::StringRef names) const;

    std::vector<Pass> passes_;
    std::vector<std::string> before_, after_;
    bool printsTimes_ = false;
};

} // namespace nadir::compiler
