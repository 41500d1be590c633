// Black-box tests of modules on Intel GPUs. The whole program runs under nadir-emulate, once for each
// machine.
#pragma once

#include "language/language_test.h"
#include "support/temporary_folder.h"

/// Each test starts with an empty cache, and with a script in ocloc's place that notes how it is called.
class WatchedCompiler {
protected:
    WatchedCompiler() {
        setenv("NADIR_BACKENDS", "intel", 1);
        setenv("NADIR_OCLOC", script().c_str(), 1);
        setenv("NADIR_CACHE_DIR", (folder().path() / "cache").c_str(), 1);
        for (const auto &entry : folder().entries())
            std::filesystem::remove_all(entry);
        replaceLibrary("libigc.so.1", "");
        replaceCompiler("exec '" OCLOC "' \"$@\"");
    }

    static std::filesystem::path script() { return folder().path() / "bin/ocloc"; }

    static void replaceCompiler(const std::string &command) {
        folder().write("bin/ocloc", "#!/bin/sh\necho \"$@\" >>'" + (folder().path() / "calls").string() +
                                        "'\n" + command + "\n");
        std::filesystem::permissions(script(), std::filesystem::perms::owner_all);
    }

    /// Only the driver looks at it.
    static void replaceLibrary(const std::string &name, const std::string &contents) {
        std::filesystem::remove_all(folder().path() / "lib");
        folder().write("lib/" + name, contents);
    }

    /// The arguments of each.
    static std::vector<std::string> calls() {
        std::vector<std::string> lines;
        std::ifstream file(folder().path() / "calls");
        for (std::string line; std::getline(file, line);)
            lines.push_back(line);
        return lines;
    }

private:
    /// The driver reads its settings once.
    static const TemporaryFolder &folder() {
        static const TemporaryFolder one;
        return one;
    }
};

class ProgramTest : protected WatchedCompiler, public LanguageTest {
protected:
    static std::string contentsOf(const std::string &path) {
        const std::ifstream file(path, std::ios::binary);
        zello::require(file.is_open(), path);
        return (std::ostringstream() << file.rdbuf()).str();
    }

    Outcome load(const std::string &binary) const { return build({binary}, ZE_MODULE_FORMAT_NATIVE); }

    /// `outcome` is of kernels/buffers.cl. The pointers are inside their allocations.
    void expectScales(const Outcome &outcome) {
        ASSERT_EQ(outcome.result, ZE_RESULT_SUCCESS) << outcome.log;
        const auto in = share<int>({0, 0, 0, 1, 2, 3, 12});
        const auto out = share<int>(10, -1);
        run(zello::createKernel(outcome.module, "scale", &out[5], &in[3], 100), 4);
        EXPECT_THAT(copyOf(out), testing::ElementsAre(-1, -1, -1, -1, -1, 1103, 1205, 1307, 2211, -1));
    }
};
