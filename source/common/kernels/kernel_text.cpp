#include "common/kernels/kernel_text.h"

#include "backend/launch.h"
#include "base/log.h"
#include "base/text.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace nadir::backend {
namespace {

/// Removes from `rest` the longest prefix that is made of `characters`, and returns it.
std::string_view take(std::string_view &rest, std::string_view characters) {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(taken.size());
    return taken;
}

constexpr std::string_view digits = "0123456789";

class Printer {
public:
    Printer(std::string_view format, std::span<const PrintValue> values, const FindText &findText)
        : rest_(format), values_(values), findText_(findText) {}

    std::optional<std::string> run() && {
        while (!rest_.empty()) {
            const size_t plain = std::min(rest_.find('%'), rest_.size());
            text_ += rest_.substr(0, plain);
            rest_.remove_prefix(plain);
            if (skip("%%"))
                text_ += '%';
            else if (skip("%") && !convert())
                return std::nullopt;
        }
        return std::move(text_);
    }

private:
    bool skip(std::string_view prefix) {
        const bool present = rest_.starts_with(prefix);
        rest_.remove_prefix(present ? prefix.size() : 0);
        return present;
    }

    static int64_t signExtend(uint64_t bits, unsigned bytes) {
        return static_cast<int64_t>(bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
    }

    /// A width or a precision: digits, or a star that takes an argument. `absent` if there is neither.
    std::optional<int> takeNumber(int absent) {
        std::optional<int64_t> number = absent;
        if (skip("*")) {
            if (values_.empty() || values_[0].kind != PrintValue::Kind::Integer)
                return std::nullopt;
            number = signExtend(values_[0].bits, values_[0].bytes);
            values_ = values_.subspan(1);
        } else if (const std::string_view written = take(rest_, digits); !written.empty()) {
            number = parseNumber<int64_t>(written);
        }
        if (!number || *number > maxPrintBytes || *number < -int64_t{maxPrintBytes})
            return std::nullopt;
        return static_cast<int>(*number);
    }

    /// One conversion, after its percent sign: flags, width, precision, vector size, length and letter.
    bool convert() {
        flags_ = take(rest_, "-+ #0");
        const std::optional<int> width = takeNumber(0);
        const std::optional<int> precision = skip(".") ? takeNumber(0) : -1;
        const size_t elements = skip("v") ? parseNumber<size_t>(take(rest_, digits)).value_or(0) : 1;
        const std::string_view length = take(rest_, "hljztL");
        if (!width || !precision || rest_.empty() || values_.empty() || values_[0].elements != elements ||
            values_.size() < elements)
            return false;
        width_ = *width;
        precision_ = *precision;
        const char letter = rest_.front();
        rest_.remove_prefix(1);
        for (size_t element = 0; element < elements; ++element) {
            if (element != 0)
                text_ += ',';
            if (!append(letter, length, values_[element]))
                return false;
        }
        values_ = values_.subspan(elements);
        return true;
    }

    bool append(char letter, std::string_view length, const PrintValue &value) {
        const auto isOneOf = [&](std::string_view letters) { return letters.find(letter) != letters.npos; };
        if (isOneOf("aAeEfFgG"))
            return value.kind == PrintValue::Kind::Real &&
                   append(std::string(1, letter), std::bit_cast<double>(value.bits));
        if (value.kind == PrintValue::Kind::Real)
            return false;
        if (letter == 's')
            return value.kind == PrintValue::Kind::Pointer &&
                   append("s", value.bits == 0 ? "(null)"
                               : findText_     ? findText_(value.bits)
                                               : std::bit_cast<const char *>(value.bits));
        if (letter == 'p')
            return append("p", std::bit_cast<const void *>(value.bits));
        if (letter == 'c')
            return append("c", static_cast<int>(value.bits & 0xff));

        // SYCL does not promote its arguments, so the value's own size counts where it is the smaller.
        unsigned bytes = length.empty() || length == "hl" ? 4 : 8;
        if (length == "h" || length == "hh")
            bytes = length == "h" ? 2 : 1;
        bytes = std::min<unsigned>(bytes, value.bytes);
        if (isOneOf("di"))
            return append(PRId64, signExtend(value.bits, bytes));
        const unsigned long long magnitude = value.bits & (UINT64_MAX >> (64 - 8 * bytes));
        return isOneOf("ouxX") && append(std::string("ll") + letter, magnitude);
    }

    template <class Value>
    bool append(const std::string &conversion, Value value) {
        const std::string pattern = text("%{}*.*{}", flags_, conversion);
        const int size = std::snprintf(nullptr, 0, pattern.c_str(), width_, precision_, value);
        const size_t start = text_.size();
        if (size < 0 || start + static_cast<size_t>(size) > maxPrintBytes)
            return false;
        text_.resize(start + static_cast<size_t>(size));
        return std::snprintf(&text_[start], static_cast<size_t>(size) + 1, pattern.c_str(), width_,
                             precision_, value) == size;
    }

    std::string_view rest_;
    std::span<const PrintValue> values_;
    const FindText &findText_;
    std::string text_;
    std::string_view flags_;
    int width_ = 0;
    int precision_ = 0;
};

const char *orUnknown(const char *name) {
    return name != nullptr ? name : "<unknown>";
}

} // namespace

std::optional<std::string> formatPrint(std::string_view format, std::span<const PrintValue> values,
                                       const FindText &findText) {
    return Printer(format, values, findText).run();
}

const char *describeFault(KernelFault fault) noexcept {
    return fault == KernelFault::StackOverflow ? "a kernel's recursion has overflowed its stack"
                                               : "a kernel has called through a pointer that is to no "
                                                 "function of that type in its module, or in "
                                                 "those linked with it";
}

void logFault(const Launch &launch, KernelFault fault) noexcept try {
    log(LogLevel::Warning,
        text("the launch of {} has failed: {}", quote(launch.program->info().kernels.at(launch.kernel).name),
             describeFault(fault)));
} catch (const std::exception &) {
    log(LogLevel::Warning, describeFault(fault));
}

void abortFor(const FailedAssertion &assertion) noexcept {
    const auto &[expression, file, function, line, global, local] = assertion;
    (void)std::fflush(stdout); // What the kernel printed on its way here.
    (void)std::fprintf(stderr,
                       "%s:%" PRIu64 ": %s: global id: [%" PRIu64 ",%" PRIu64 ",%" PRIu64
                       "], local id: [%" PRIu64 ",%" PRIu64 ",%" PRIu64 "] Assertion `%s` failed.\n",
                       orUnknown(file), line, orUnknown(function), global[0], global[1], global[2], local[0],
                       local[1], local[2], orUnknown(expression));
    std::abort();
}

void abortWith(std::string_view message) noexcept {
    (void)std::fflush(stdout);
    (void)std::fwrite(message.data(), 1, message.size(), stderr);
    std::abort();
}

} // namespace nadir::backend
