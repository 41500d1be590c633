#pragma once

#include "backend/kernel_info.h"

#include <level_zero/ze_api.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace nadir::backend {

struct SpecializationConstant {
    uint32_t id;
    /// As many bytes as the constant's type has in the module.
    const void *value;
};

/// Intel's driver takes OpenCL C under this number, which the specification does not have.
inline constexpr auto openClFormat = static_cast<ze_module_format_t>(3);

/// A file that OpenCL C may include, given in memory.
struct Header {
    std::string_view name;
    std::string_view text;
};

struct ProgramInput {
    std::string_view bytes;
    std::string_view flags;
    std::span<const SpecializationConstant> constants;
};

/// The application's memory: valid during the call only, and not yet checked. The inputs, of which there is
/// at least one, become one program, in which each may use what the others export.
struct ProgramSource {
    ze_module_format_t format;
    std::span<const ProgramInput> inputs;
    std::span<const Header> headers;
};

/// What a device's front end has made of OpenCL C.
struct Translation {
    std::string spirv;
    /// Warnings.
    std::string log;
};

/// A function or a global variable that has a name outside its program.
struct Symbol {
    enum class Kind : uint8_t { Function, Variable };
    enum class Linkage : uint8_t {
        /// Only the host knows it by this name.
        Host,
        Export,
        /// An export that other programs may have too, with the same meaning.
        LinkOnce,
    };

    std::string name;
    Kind kind = Kind::Function;
    Linkage linkage = Linkage::Export;
    /// As kernels see it.
    uint64_t address = 0;
    uint64_t size = 0;
};

/// A name that a program uses and does not define.
struct Import {
    std::string name;
    /// Otherwise only exported functions use it, and the program's own kernels run without it.
    bool required = true;
};

struct ProgramInfo {
    /// While an import is required, they have nothing but their names.
    std::vector<KernelInfo> kernels;
    std::vector<Symbol> symbols;
    std::vector<Import> imports;
};

/// What lies at a sampled address. The strings live as long as the program.
struct CodeLocation {
    /// The kernel, or the function where kernels share it.
    const char *function = "";
    uint64_t offset = 0;
    /// Empty and 0 without debug information.
    const char *file = "";
    uint32_t line = 0;
};

/// A kernel's code as the device has it.
struct KernelCode {
    /// Of its first instruction.
    uint64_t address = 0;
    std::string bytes;
};

class Program;
struct Launch;

/// A program as it was built, and the programs that export its imports.
struct LinkPart {
    std::shared_ptr<const Program> program;
    std::map<std::string, const Program *> exporters;
};

/// A module, loaded on a device. Launches share it, so it may be destroyed on any thread.
class Program {
public:
    virtual ~Program() = default;

    virtual const ProgramInfo &info() const = 0;
    /// The warnings of its build.
    virtual std::string_view log() const = 0;
    /// An input from which this and every later release builds the same program.
    virtual std::string nativeBinary() const = 0;

    /// Called for each append of a launch; one whose counts are read later has zeros. What it returns lives
    /// as long as the program.
    virtual const void *prepare(const Launch &) const { return nullptr; }
    /// Of a thread, for the values that registers cannot hold.
    virtual uint32_t spillBytes(uint32_t kernel) const { return info().kernels[kernel].spillBytes; }

    /// `address` is a value of an IP metric. Empty if it is not in this program's code.
    virtual std::optional<CodeLocation> locate(uint64_t /*address*/) const { return std::nullopt; }

    virtual KernelCode code(uint32_t kernel) const = 0;
    /// An ELF file of the program at the addresses where it lies, with its DWARF. Empty if there is none.
    /// Code that the driver has made on its own is left out where the file would exceed `roomBytes`.
    virtual std::optional<std::string> debugElf(size_t /*roomBytes*/) const { return std::nullopt; }

    /// A program with the same kernels, ready to run. `parts` starts with this one, and holds every exporter
    /// that any of them names. The result uses their variables, and keeps them alive.
    virtual std::shared_ptr<const Program> link(std::span<const LinkPart> parts) const = 0;
};

} // namespace nadir::backend
