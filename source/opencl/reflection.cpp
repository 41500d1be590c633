#include "opencl/reflection.h"

#include "base/numbers.h"
#include "compiler/spirv_words.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace nadir::opencl {
namespace {

using compiler::spirv::Instruction;

struct Type {
    /// A parameter of this type.
    Parameter parameter;
    size_t bytes = 0;
    size_t alignment = 1;
    /// Of a pointer.
    size_t pointeeBytes = 0;
};

/// The items of a list in which each ends with a comma. Those within the brackets of a C++ type do not count.
std::vector<std::string_view> itemsOf(std::string_view list) {
    std::vector<std::string_view> items;
    int depth = 0;
    for (size_t start = 0, at = 0; at < list.size(); ++at) {
        depth += list[at] == '<' || list[at] == '(' ? 1 : list[at] == '>' || list[at] == ')' ? -1 : 0;
        if (list[at] == ',' && depth == 0) {
            items.push_back(list.substr(start, at - start));
            start = at + 1;
        }
    }
    return items;
}

cl_kernel_arg_type_qualifier qualifiersIn(std::string_view words) {
    cl_kernel_arg_type_qualifier qualifiers = 0;
    for (const std::string_view word : split(words, " "))
        qualifiers |= word == "const"      ? CL_KERNEL_ARG_TYPE_CONST
                      : word == "restrict" ? CL_KERNEL_ARG_TYPE_RESTRICT
                      : word == "volatile" ? CL_KERNEL_ARG_TYPE_VOLATILE
                                           : 0;
    return qualifiers;
}

/// A module's sections come in an order that lets one pass do.
class Reader {
public:
    explicit Reader(Reflection &result) : result_(result) {}

    void visit(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpEntryPoint:
            entries_.emplace(instruction.operand(2), instruction.literal(3));
            break;
        case spv::OpString:
            readString(instruction.literal(2));
            break;
        case spv::OpName:
            names_[instruction.operand(1)] = instruction.literal(2);
            break;
        case spv::OpDecorate:
            if (instruction.operand(2) == spv::DecorationSpecId)
                constantIds_[instruction.operand(1)] = instruction.operand(3);
            if (instruction.operand(2) == spv::DecorationCPacked)
                packed_.insert(instruction.operand(1));
            if (instruction.operand(2) == spv::DecorationBuiltIn)
                builtIns_.insert(instruction.operand(1));
            break;
        case spv::OpConstant:
            numbers_[instruction.operand(2)] = instruction.operand(3);
            break;
        case spv::OpSpecConstant:
        case spv::OpSpecConstantTrue:
        case spv::OpSpecConstantFalse:
            if (const auto id = constantIds_.find(instruction.operand(2)); id != constantIds_.end())
                result_.constants[id->second] = types_[instruction.operand(1)].bytes;
            break;
        case spv::OpVariable:
            if (instruction.operand(3) == spv::StorageClassCrossWorkgroup &&
                !builtIns_.contains(instruction.operand(2)))
                result_.variableBytes += types_[instruction.operand(1)].pointeeBytes;
            break;
        case spv::OpFunction:
            startFunction(instruction.operand(2));
            break;
        case spv::OpFunctionParameter:
            addParameter(instruction.operand(1), instruction.operand(2));
            break;
        default:
            if (std::optional<Type> type = typeOf(instruction))
                types_[instruction.operand(1)] = std::move(*type);
        }
    }

private:
    /// The Khronos translator writes "kernel_arg_type.KERNEL.float*,int,", and the qualifiers likewise.
    void readString(std::string_view string) {
        if (string.starts_with(compiler::spirv::unsignedHintPrefix))
            unsignedHints_.insert(string.substr(compiler::spirv::unsignedHintPrefix.size()));
        const size_t first = string.find('.'), second = string.find('.', first + 1);
        if (string.starts_with("kernel_arg_type") && second != std::string_view::npos)
            lists_[std::string(string.substr(0, second))] = itemsOf(string.substr(second + 1));
    }

    static Type valueType(size_t bytes, size_t alignment) {
        return {{.bytes = bytes}, bytes, std::max<size_t>(alignment, 1)};
    }

    std::optional<Type> typeOf(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpTypeBool:
            return valueType(1, 1);
        case spv::OpTypeInt:
        case spv::OpTypeFloat:
            return valueType(partsFor(instruction.operand(2), 8), instruction.operand(2) / 8);
        case spv::OpTypeVector: {
            const size_t bytes = types_[instruction.operand(2)].bytes *
                                 (instruction.operand(3) == 3 ? 4 : instruction.operand(3));
            return valueType(bytes, bytes);
        }
        case spv::OpTypeArray: {
            const Type element = types_[instruction.operand(2)];
            return valueType(element.bytes * numbers_[instruction.operand(3)], element.alignment);
        }
        case spv::OpTypeStruct:
            return structureOf(instruction);
        case spv::OpTypeForwardPointer:
            return pointerTo(instruction.operand(2), 0);
        case spv::OpTypePointer:
            return pointerTo(instruction.operand(2), types_[instruction.operand(3)].bytes);
        case spv::OpTypeSampler:
            return Type{{Parameter::Kind::Sampler}};
        case spv::OpTypeImage: {
            constexpr size_t accessOperand = 9;
            const uint32_t access = instruction.length() > accessOperand
                                        ? instruction.operand(accessOperand)
                                        : uint32_t{spv::AccessQualifierReadOnly};
            // Both enumerations have the same order.
            return Type{{Parameter::Kind::Image, 0, CL_KERNEL_ARG_ADDRESS_GLOBAL,
                         CL_KERNEL_ARG_ACCESS_READ_ONLY + access}};
        }
        default:
            return std::nullopt;
        }
    }

    Type structureOf(const Instruction &instruction) {
        const bool isPacked = packed_.contains(instruction.operand(1));
        size_t bytes = 0, alignment = 1;
        for (const uint32_t id : instruction.words().subspan(2)) {
            const Type &member = types_[id];
            const size_t own = isPacked ? 1 : member.alignment;
            bytes = roundUp(bytes, own) + member.bytes;
            alignment = std::max(alignment, own);
        }
        Type type = valueType(roundUp(bytes, alignment), alignment);
        // The driver knows it better: an array's length may be a specialization constant.
        type.parameter.bytes = 0;
        return type;
    }

    static Type pointerTo(uint32_t storage, size_t pointeeBytes) {
        Type type{{}, sizeof(void *), sizeof(void *), pointeeBytes};
        // A structure is passed as a pointer to private memory.
        if (storage == spv::StorageClassWorkgroup)
            type.parameter = {Parameter::Kind::Local, 0, CL_KERNEL_ARG_ADDRESS_LOCAL};
        else if (storage == spv::StorageClassUniformConstant)
            type.parameter = {Parameter::Kind::Pointer, 0, CL_KERNEL_ARG_ADDRESS_CONSTANT};
        else if (storage != spv::StorageClassFunction)
            type.parameter = {Parameter::Kind::Pointer, 0, CL_KERNEL_ARG_ADDRESS_GLOBAL};
        return type;
    }

    /// A function may be several kernels. One that an earlier module has stays that module's.
    void startFunction(uint32_t id) {
        firstOpen_ = result_.kernels.size();
        for (auto [entry, end] = entries_.equal_range(id); entry != end; ++entry)
            if (kernelNames_.insert(std::string(entry->second)).second)
                result_.kernels.push_back(
                    {std::string(entry->second), {}, unsignedHints_.contains(entry->second)});
    }

    void addParameter(uint32_t type, uint32_t id) {
        for (Signature &kernel :
             std::span(result_.kernels).subspan(std::min(firstOpen_, result_.kernels.size()))) {
            const auto itemIn = [&, index = kernel.parameters.size()](const char *list) {
                const std::vector<std::string_view> &items = lists_[list + kernel.name];
                return index < items.size() ? items[index] : "";
            };
            Parameter &parameter = kernel.parameters.emplace_back(types_[type].parameter);
            parameter.name = names_[id];
            parameter.typeName = itemIn("kernel_arg_type.");
            parameter.qualifiers = qualifiersIn(itemIn("kernel_arg_type_qual."));
        }
    }

    static std::unordered_set<std::string> namesIn(const Reflection &reflection) {
        std::unordered_set<std::string> names;
        for (const Signature &kernel : reflection.kernels)
            names.insert(kernel.name);
        return names;
    }

    Reflection &result_;
    std::unordered_set<std::string> kernelNames_ = namesIn(result_);
    std::multimap<uint32_t, std::string_view> entries_;
    /// By "kernel_arg_type.KERNEL" and "kernel_arg_type_qual.KERNEL".
    std::unordered_map<std::string, std::vector<std::string_view>> lists_;
    std::unordered_set<std::string_view> unsignedHints_;
    std::unordered_map<uint32_t, std::string_view> names_;
    std::unordered_map<uint32_t, uint32_t> constantIds_;
    std::unordered_map<uint32_t, uint32_t> numbers_;
    std::unordered_set<uint32_t> packed_;
    std::unordered_set<uint32_t> builtIns_;
    std::unordered_map<uint32_t, Type> types_;
    /// The kernels from here on are the current function.
    size_t firstOpen_ = SIZE_MAX;
};

} // namespace

void Reflection::add(std::string_view spirv) {
    std::vector<uint32_t> words = compiler::spirv::readWords(spirv);
    Reader reader(*this);
    compiler::spirv::forEachInstruction(words,
                                        [&](const Instruction &instruction) { reader.visit(instruction); });
}

} // namespace nadir::opencl
