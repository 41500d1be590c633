#include "compiler/build_flags.h"

#include "base/error.h"

#include <nadir/nadir.h>

#include <algorithm>
#include <array>
#include <utility>

namespace nadir::compiler {
namespace {

using Effect = KnownFlag::Effect;
using enum KnownFlag::Takers;

constexpr auto badFlag = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
constexpr size_t mostFlagBytes = size_t{1} << 20;

constexpr std::string_view manyRegisters = "-cl-intel-256-GRF-per-thread";
constexpr std::string_view fewRegisters = "-cl-intel-128-GRF-per-thread";

constexpr auto knownFlags = std::to_array<KnownFlag>({
    {std::string_view(NADIR_BUILD_FLAG_ONE_LANE).substr(1), "", Nobody, Effect::OneLane},
    {"opt-disable", "-cl-opt-disable", FrontEnd, Effect::DoNotOptimize},
    {"opt-level=0", "-cl-opt-disable", FrontEnd, Effect::DoNotOptimize},
    {"opt-level=1", "", Nobody, Effect::Optimize},
    {"opt-level=2", "", Nobody, Effect::Optimize},
    {"opt-level=3", "", Nobody, Effect::Optimize},
    {"g", "-g", Both},
    {"gline-tables-only", "-g", Both},
    {"kernel-arg-info", "-cl-kernel-arg-info", Both},

    {"w", "-w", FrontEnd},
    {"werror", "-Werror", FrontEnd},
    {"single-precision-constant", "-cl-single-precision-constant", FrontEnd},
    {"strict-aliasing", "-cl-strict-aliasing", FrontEnd},
    {"uniform-work-group-size", "-cl-uniform-work-group-size", Both},

    {"denorms-are-zero", "-cl-denorms-are-zero", BackEnd},
    {"fast-relaxed-math", "-cl-fast-relaxed-math", Both},
    {"finite-math-only", "-cl-finite-math-only", Both},
    {"fp32-correctly-rounded-divide-sqrt", "-cl-fp32-correctly-rounded-divide-sqrt", Both,
     Effect::RoundCorrectly},
    {"mad-enable", "-cl-mad-enable", Both},
    {"no-signed-zeros", "-cl-no-signed-zeros", Both},
    {"no-signed-zeroes", "-cl-no-signed-zeros", Both}, // As OpenCL's options for linking once spelt it.
    {"unsafe-math-optimizations", "-cl-unsafe-math-optimizations", Both},
    {"no-subgroup-ifp", "-cl-no-subgroup-ifp", BackEnd},
    {"no-local-to-generic", "-cl-no-local-to-generic", BackEnd},

    {"library-compilation", libraryOption, BackEnd},
    {"create-library", libraryOption, BackEnd},

    {"128-grf-per-thread", fewRegisters, BackEnd, Effect::ChooseRegisters},
    {"exp-register-file-size=128", fewRegisters, BackEnd, Effect::ChooseRegisters},
    {"reqd-eu-thread-count=8", fewRegisters, BackEnd, Effect::ChooseRegisters},
    {"256-grf-per-thread", manyRegisters, BackEnd, Effect::ChooseRegisters},
    {"exp-register-file-size=256", manyRegisters, BackEnd, Effect::ChooseRegisters},
    {"reqd-eu-thread-count=4", manyRegisters, BackEnd, Effect::ChooseRegisters},
    {"large-register-file", manyRegisters, BackEnd, Effect::ChooseRegisters},
    // No GPU that Nadir runs kernels on has more than 256.
    {"512-grf-per-thread", manyRegisters, BackEnd, Effect::ChooseRegisters},
    {"exp-register-file-size=512", manyRegisters, BackEnd, Effect::ChooseRegisters},
    {"enable-auto-large-grf-mode", "-cl-intel-enable-auto-large-GRF-mode", BackEnd, Effect::ChooseRegisters},

    // Explicit SIMD
    {"vc-codegen", "-vc-codegen", BackEnd},
    {"disable-finalizer-msg", "-disable-finalizer-msg", BackEnd},
    {"doublegrf", "-doubleGRF", BackEnd},

    // What a module gets anyway if it needs it. Every device has `double`, so no kernel is to be poisoned.
    {"greater-than-4gb-buffer-required"},
    {"has-buffer-offset-arg"},
    {"take-global-address"},
    {"fp64-gen-emu"},
    {"fp64-gen-conv-emu"},
    {"poison-unsupported-fp64-kernels"},
    // Hints that change no result.
    {"ftarget-compile-fast"},
    {"wno-recompiled-from-ir"},
});

/// A zebin that is compiled again brings the first two. The third is Unified Runtime's -ftarget-compile-fast.
constexpr auto knownPhrases = std::to_array<std::string_view>(
    {emulationWithInlining, emulationWithStack, "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'"});

constexpr auto standards = std::to_array<std::string_view>({"-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2",
                                                            "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CLC++",
                                                            "-cl-std=CLC++1.0", "-cl-std=CLC++2021"});

/// Intel's compiler takes most flags under each of these. `flag` is in lower case.
template <class Matches>
bool matchesUnderSomePrefix(std::string_view flag, const Matches &matches) {
    return std::ranges::any_of(
        std::array<std::string_view, 6>{"-", "-cl-", "-ze-", "-cl-intel-", "-ze-intel-", "-ze-opt-"},
        [&](std::string_view prefix) {
            return flag.starts_with(prefix) && matches(flag.substr(prefix.size()));
        });
}

const KnownFlag *findFlag(std::string flag) {
    if (const size_t level = flag.find("opt-level=o"); level != std::string::npos)
        flag.erase(flag.find('=', level) + 1, 1);
    const auto *found = std::ranges::find_if(knownFlags, [&](const KnownFlag &known) {
        return matchesUnderSomePrefix(flag, [&](std::string_view name) { return name == known.name; });
    });
    return found != knownFlags.end() ? found : nullptr;
}

bool takesNumber(std::string_view flag) {
    return matchesUnderSomePrefix(flag, [](std::string_view name) {
        return name == "opt-level" || name == "exp-register-file-size" || name == "reqd-eu-thread-count";
    });
}

/// Double quotes keep a word together and are dropped, as in Intel's driver. A backslash protects a quote, a
/// space or another backslash.
class FlagWords {
public:
    FlagWords(std::string_view flags, Commas commas) : rest_(flags), commas_(commas) {}

    /// Skips to the next word.
    bool hasMore() {
        while (!rest_.empty() && (isSpace(rest_.front()) || rest_.front() == ','))
            rest_.remove_prefix(1);
        return !rest_.empty();
    }

    bool nextStartsWith(std::string_view start) const { return rest_.starts_with(start); }

    bool nextIsFlag() const {
        return rest_.size() > 1 && rest_[0] == '-' &&
               (rest_[1] == '-' || std::isalpha(static_cast<unsigned char>(rest_[1])) != 0);
    }

    /// For a flag of two characters, whose value may follow a space.
    std::string takeValue() {
        const std::string_view flag = rest_.substr(0, 2);
        rest_.remove_prefix(flag.size());
        std::string value;
        if (hasMore())
            value = (flag == "-I" || flag == "-s") && startsSingleQuotes() ? takeSingleQuoted() : take(true);
        if (value.empty())
            fail(badFlag, "the build flag {} needs a value", flag);
        return value;
    }

    std::string take(bool isValue = false) {
        std::string word;
        bool isQuoted = false;
        for (int depth = 0; !rest_.empty(); rest_.remove_prefix(1)) {
            const char c = rest_.front();
            if (!isQuoted && (isSpace(c) || (c == ',' && (!isValue || (depth <= 0 && commaEndsValue())))))
                break;
            depth += c == '(' || c == '{' ? 1 : c == ')' || c == '}' ? -1 : 0;
            if (c == '\\' && rest_.size() > 1 && (rest_[1] == '"' || rest_[1] == '\\' || rest_[1] == ' ')) {
                rest_.remove_prefix(1);
                word += rest_.front();
            } else if (c == '"') {
                isQuoted = !isQuoted;
            } else {
                word += c;
            }
        }
        if (isQuoted && isValue)
            fail(badFlag, "the build flags end inside quotes, after {}", quote(word));
        return word;
    }

private:
    static bool isSpace(char c) { return whitespace.find(c) != std::string_view::npos; }

    /// Only a path may be in single quotes. In a macro they make a character constant.
    bool startsSingleQuotes() const {
        return rest_.starts_with('\'') && rest_.find('\'', 1) != std::string_view::npos;
    }

    std::string takeSingleQuoted() {
        const size_t end = rest_.find('\'', 1);
        const std::string quoted(rest_.substr(1, end - 1));
        rest_.remove_prefix(end + 1);
        return quoted + take(true);
    }

    /// It does at the end of a word, and before another flag.
    bool commaEndsValue() const {
        const std::string_view next = rest_.substr(1);
        return commas_ == Commas::MayEndValues && (next.empty() || isSpace(next[0]) ||
                                                   (next.size() > 1 && next[0] == '-' &&
                                                    std::isalpha(static_cast<unsigned char>(next[1])) != 0));
    }

    std::string_view rest_;
    Commas commas_;
};

std::string withoutKnownPhrases(std::string_view flags) {
    std::string rest(flags);
    for (const std::string_view phrase : knownPhrases)
        for (size_t start = 0; (start = rest.find(phrase, start)) != std::string::npos;)
            rest.replace(start, phrase.size(), phrase.size(), ' ');
    return rest;
}

std::string_view findStandard(const std::string &written) {
    const auto *found = std::ranges::find(standards, lowercase(written), lowercase);
    if (found == standards.end())
        fail(badFlag, "{} names no version of OpenCL C; they are CL1.0, CL1.1, CL1.2, CL2.0 and CL3.0",
             quote(written));
    return *found;
}

/// Why a source must not be built without an unknown word, or nothing. Intel's driver refuses these too.
std::string obstacleFrom(std::string_view word, bool continuesValue) {
    if (continuesValue)
        return text("{} in the build flags is no flag; if it belongs to the value before it, put that in "
                    "double quotes",
                    quote(word));
    if (lowercase(word) == "-cl-std")
        return "the build flag -cl-std takes its version after \"=\", as in -cl-std=CL2.0";
    for (const std::string_view start :
         {"-include", "--include", "-imacros", "-isystem", "-iquote", "-idirafter"})
        if (word.starts_with(start))
            return text("the build flag {} is not supported; use #include and -I", quote(word));
    return {};
}

} // namespace

BuildFlags::BuildFlags(std::string_view flags, Commas commas) {
    if (flags.size() > mostFlagBytes)
        fail(badFlag, "the build flags have {} bytes; the limit is {}", flags.size(), mostFlagBytes);
    const std::string given = withoutKnownPhrases(flags);
    bool followsValue = false;
    for (FlagWords words(given, commas); words.hasMore();) {
        const bool continuesValue = std::exchange(followsValue, false) && !words.nextIsFlag();
        if (const bool removes = words.nextStartsWith("-U"); removes || words.nextStartsWith("-D")) {
            macros.push_back({words.takeValue(), removes});
            followsValue = true;
            continue;
        }
        if (words.nextStartsWith("-I")) {
            includeFolders.push_back(words.takeValue());
            followsValue = true;
            continue;
        }
        if (words.nextStartsWith("-s ")) {
            sourceName = words.takeValue();
            continue;
        }
        std::string written = words.take();
        if (takesNumber(lowercase(written)) && words.hasMore() && !words.nextStartsWith("-"))
            written += "=" + words.take();
        const std::string flag = lowercase(written);
        if (flag.starts_with("-cl-std=")) {
            standard = findStandard(written);
        } else if (const KnownFlag *found = findFlag(flag)) {
            known.push_back(found);
            forDevice.append(forDevice.empty() ? "" : " ").append(written);
        } else if (flag.starts_with("-nadir") || flag.starts_with("--nadir")) {
            fail(badFlag, "unknown build flag {}; Nadir's only one is {}", quote(written),
                 NADIR_BUILD_FLAG_ONE_LANE);
        } else {
            warnings += text("warning: the build flag {} is ignored\n", quote(written));
            ignored.push_back(written);
            if (obstacle.empty())
                obstacle = obstacleFrom(written, continuesValue);
        }
    }
}

} // namespace nadir::compiler
