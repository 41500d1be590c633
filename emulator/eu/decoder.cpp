// Asks IGA about one instruction at a time, as nothing in memory says where a kernel ends.
#include "eu/bits.h"
#include "eu/iga.h"
#include "eu/instruction.h"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <utility>

namespace nadir::emulator::eu {
namespace {

using iga::Op;
using iga::RegName;
using iga::Type;

std::uint8_t sizeOfType(Type type) {
    using enum Type;
    if (type == UB || type == B)
        return 1;
    if (type == UW || type == W || type == HF || type == BF || type == V || type == UV)
        return 2;
    if (type == UD || type == D || type == F || type == TF32 || type == VF)
        return 4;
    if (type == UQ || type == Q || type == DF)
        return 8;
    refuse("the type of an operand is not emulated");
}

std::uint8_t bitsOfType(Type type) {
    using enum Type;
    if (type == U2 || type == S2)
        return 2;
    return type == U4 || type == S4 ? 4 : 8 * sizeOfType(type);
}

bool isBranch(Op op) {
    using enum Op;
    constexpr std::array branches{BREAK, CALL, CALLA, CONT, ELSE, ENDIF, GOTO,
                                  HALT,  IF,   JMPI,  JOIN, RET,  WHILE};
    return std::ranges::find(branches, op) != branches.end();
}

class Decoder {
public:
    Decoder(Generation generation, const Encoding &encoding)
        : generation_(generation), bytes_(isCompacted(encoding[0]) ? 8 : 16) {
        iga_status_t status{};
        view_.reset(
            NADIR_IGA(kv_create)(igaPlatform(generation), encoding.data(), bytes_, &status, nullptr, 0, 0));
        // The targets of a lone branch lie outside what IGA was given.
        valid_ = view_ != nullptr && (status == IGA_SUCCESS || isBranch(op()));
    }

    std::string text() const {
        std::array<char, 256> buffer{};
        if (valid_)
            NADIR_IGA(kv_get_inst_syntax)(view(), 0, buffer.data(), buffer.size(), 0, nullptr, nullptr);
        std::string words;
        for (const char letter : std::string_view(buffer.data()))
            if (letter != ' ' || (!words.empty() && words.back() != ' '))
                words += letter;
        words.resize(std::min(words.find("//"), words.size()));
        return words.substr(0, words.find_last_not_of(' ') + 1);
    }

    Instruction run() {
        if (!valid_ || op() == Op::ILLEGAL || op() == Op::INVALID)
            refuse("this is no instruction");
        result_.op = op();
        result_.bytes = bytes_;
        if (result_.op == Op::NOP)
            return result_;
        readControls();
        if (result_.op == Op::SYNC)
            readSync();
        else if (result_.op == Op::SEND || result_.op == Op::SENDC)
            readSend();
        else if (result_.op == Op::DPAS || result_.op == Op::DPASW)
            readMatrix();
        else if (isBranch(result_.op))
            readBranch();
        else
            readArithmetic();
        return result_;
    }

private:
    const kv_t *view() const { return view_.get(); }
    Op op() const { return static_cast<Op>(NADIR_IGA(kv_get_opcode)(view(), 0)); }
    bool has(iga::InstOpt option) const {
        return NADIR_IGA(kv_has_inst_opt)(view(), 0, static_cast<std::uint32_t>(option));
    }
    iga::Kind sourceKind(unsigned index) const {
        return static_cast<iga::Kind>(NADIR_IGA(kv_get_source_register_kind)(view(), 0, index));
    }

    void readControls() {
        result_.lanes = std::max(1U, NADIR_IGA(kv_get_execution_size)(view(), 0));
        result_.firstChannel = 4 * NADIR_IGA(kv_get_channel_offset)(view(), 0);
        result_.noMask = NADIR_IGA(kv_get_mask_control)(view(), 0) != 0;
        result_.predicate = static_cast<iga::PredCtrl>(NADIR_IGA(kv_get_predicate)(view(), 0));
        result_.invertPredicate = NADIR_IGA(kv_get_is_inverse_predicate)(view(), 0) != 0;
        result_.condition = static_cast<iga::FlagModifier>(NADIR_IGA(kv_get_flag_modifier)(view(), 0));
        result_.flagRegister = NADIR_IGA(kv_get_flag_register)(view(), 0) & 3;
        result_.firstFlag = (16 * NADIR_IGA(kv_get_flag_sub_register)(view(), 0) + result_.firstChannel) % 32;
        NADIR_IGA(kv_get_subfunction)(view(), 0, &result_.function);
    }

    unsigned placeOf(RegName name, unsigned number) {
        switch (name) {
        case RegName::GRF_R:
            return number * registerBytes(generation_);
        case RegName::ARF_ACC:
            return place::accumulators + number * registerBytes(generation_);
        case RegName::ARF_A:
            return place::address;
        case RegName::ARF_F:
            return place::flags + 4 * number;
        case RegName::ARF_SR:
            return place::state + 16 * number;
        case RegName::ARF_CR:
            return place::control;
        case RegName::ARF_S:
            return place::scalar;
        case RegName::ARF_MSG:
            return place::message + 4 * number;
        case RegName::ARF_CE:
            result_.readsLiveState = true;
            return place::channelEnable;
        case RegName::ARF_TM:
            result_.readsLiveState = true;
            return place::timestamp;
        case RegName::ARF_N:
            result_.readsLiveState = true;
            return place::notifications;
        case RegName::ARF_IP:
            result_.readsLiveState = true;
            return place::instructionPointer;
        default:
            refuse("this architecture register is not emulated");
        }
    }

    /// The operand has its type and region.
    void locate(Operand &operand, iga::Kind kind, RegName name, int number, int subRegister) {
        const unsigned lanes = result_.lanes;
        operand.stride = static_cast<std::int16_t>(lanes == 1 ? 0 : operand.laneOffset(1));
        unsigned last = 0;
        for (unsigned lane = 0; lane < lanes; ++lane) {
            last = std::max(last, operand.laneOffset(lane));
            if (operand.laneOffset(lane) != lane * operand.stride)
                operand.stride = Operand::irregular;
        }
        if (kind == iga::Kind::INDIRECT) {
            operand.kind = Operand::Kind::indirect;
            operand.offset = place::address + 2 * subRegister;
        } else if (name != RegName::ARF_NULL) {
            operand.kind = Operand::Kind::direct;
            operand.offset = placeOf(name, number) + std::max(subRegister, 0) * operand.size;
            const unsigned end = operand.offset + last + operand.size;
            if (name == RegName::GRF_R)
                result_.registerEnd = std::max(result_.registerEnd, end);
            else if (end > place::end)
                refuse("an operand runs past its architecture register");
        }
    }

    Operand destination(Type type) {
        Operand operand{.size = sizeOfType(type), .type = type};
        const auto kind = static_cast<iga::Kind>(NADIR_IGA(kv_get_destination_register_kind)(view(), 0));
        const auto name = static_cast<RegName>(NADIR_IGA(kv_get_destination_register_type)(view(), 0));
        if (name == RegName::ARF_IP)
            refuse("writing to ip is not emulated");
        std::uint32_t stride = 1;
        NADIR_IGA(kv_get_destination_region)(view(), 0, &stride);
        operand.vertical = stride > 4 ? 1 : stride;
        NADIR_IGA(kv_get_destination_indirect_imm_off)(view(), 0, &operand.displacement);
        locate(operand, kind, name, NADIR_IGA(kv_get_destination_register)(view(), 0),
               NADIR_IGA(kv_get_destination_sub_register)(view(), 0));
        return operand;
    }

    /// IGA gives the regions of most architecture registers only as text, such as `a0.0<1;1,0>:uw`.
    void readRegionFromText(unsigned index, Operand &operand) const {
        const std::string words = text();
        std::size_t start = words.find(':');
        for (unsigned skipped = 0; skipped < index; ++skipped)
            start = words.find(':', start + 1);
        start = words.find('<', start);
        if (start == std::string::npos)
            refuse("an operand has no region");
        const char *at = &words[start];
        for (std::uint8_t *part : {&operand.vertical, &operand.width, &operand.horizontal})
            if (*at != '>')
                at = std::from_chars(at + 1, words.data() + words.size(), *part).ptr;
    }

    Operand source(unsigned index, Type type) {
        constexpr unsigned addressPerRow = 31, noVertical = 63, noWidth = 31;
        Operand operand{.size = sizeOfType(type), .type = type};
        const iga::Kind kind = sourceKind(index);
        if (kind == iga::Kind::IMMEDIATE) {
            operand.kind = Operand::Kind::immediate;
            NADIR_IGA(kv_get_source_immediate)(view(), 0, index, &operand.immediate);
            return operand;
        }
        const auto modifier =
            static_cast<iga::SrcModifier>(NADIR_IGA(kv_get_source_modifier)(view(), 0, index));
        operand.negate = modifier == iga::SrcModifier::NEG || modifier == iga::SrcModifier::NEG_ABS;
        operand.absolute = modifier == iga::SrcModifier::ABS || modifier == iga::SrcModifier::NEG_ABS;
        const auto name = static_cast<RegName>(NADIR_IGA(kv_get_source_register_type)(view(), 0, index));
        std::uint32_t vertical = 0, width = 0, horizontal = 0;
        if (kind == iga::Kind::MACRO) {
            operand.vertical = 1;
        } else if (result_.unit != Instruction::Unit::integer || name == RegName::ARF_NULL) {
            operand.vertical = 0;
        } else if (NADIR_IGA(kv_get_source_region)(view(), 0, index, &vertical, &width, &horizontal) != 0) {
            if (result_.lanes > 1)
                readRegionFromText(index, operand);
        } else if (width == noWidth) {
            // The regions of three-source instructions are even.
            operand.vertical = horizontal != 0 || vertical == noVertical ? horizontal : vertical;
        } else {
            operand.vertical = vertical == addressPerRow ? 0 : vertical;
            operand.width = width;
            operand.horizontal = horizontal;
        }
        NADIR_IGA(kv_get_source_indirect_imm_off)(view(), 0, index, &operand.displacement);
        locate(operand, kind, name, NADIR_IGA(kv_get_source_register)(view(), 0, index),
               NADIR_IGA(kv_get_source_sub_register)(view(), 0, index));
        if (kind == iga::Kind::INDIRECT && result_.op == Op::MOVI)
            operand.width = 1;
        if (kind == iga::Kind::INDIRECT && (vertical == addressPerRow || result_.op == Op::MOVI))
            operand.kind = Operand::Kind::indirectRows;
        return operand;
    }

    void readSync() {
        if (static_cast<iga::SyncFC>(result_.function) != iga::SyncFC::BAR)
            return;
        result_.unit = Instruction::Unit::barrier;
        result_.sources[0] = source(0, Type::UB);
    }

    void readSend() {
        result_.unit = Instruction::Unit::message;
        Send &send = result_.send;
        const auto payload = [&](std::uint32_t name, int number) {
            if (static_cast<RegName>(name) == RegName::ARF_NULL)
                return Operand{};
            return Operand{.kind = Operand::Kind::direct,
                           .offset = static_cast<std::uint16_t>(number * registerBytes(generation_))};
        };
        result_.destination = payload(NADIR_IGA(kv_get_destination_register_type)(view(), 0),
                                      NADIR_IGA(kv_get_destination_register)(view(), 0));
        for (unsigned index = 0; index < 2; ++index)
            result_.sources[index] = payload(NADIR_IGA(kv_get_source_register_type)(view(), 0, index),
                                             NADIR_IGA(kv_get_source_register)(view(), 0, index));
        send.gathers = sourceKind(0) == iga::Kind::INDIRECT;
        if (send.gathers)
            result_.sources[0].offset = place::scalar + NADIR_IGA(kv_get_source_sub_register)(view(), 0, 0);
        NADIR_IGA(kv_get_send_descs)(view(), 0, &send.extended, &send.descriptor);
        std::uint8_t extended = 0, extendedWord = 0, descriptor = 0, descriptorWord = 0;
        NADIR_IGA(kv_get_send_indirect_descs)(view(), 0, &extended, &extendedWord, &descriptor,
                                              &descriptorWord);
        if (extended != KV_INVALID_REG)
            send.extendedPlace = place::address + 4 * extendedWord;
        if (descriptor != KV_INVALID_REG)
            send.descriptorPlace = place::address + 4 * descriptorWord;
        if (generation_ >= Generation::xe2)
            NADIR_IGA(kv_get_send_exdesc_immoff)(view(), 0, &send.surfaceOffset);
        std::uint32_t addressLength = 0, dataLength = 0, resultLength = 0;
        NADIR_IGA(kv_get_message_len)(view(), 0, &addressLength, &dataLength, &resultLength);
        send.dataLength = static_cast<std::int8_t>(dataLength);
        send.wideSurfaceOffset = has(iga::InstOpt::EXBSO) || generation_ >= Generation::xe2;
        send.endsThread = has(iga::InstOpt::EOT);
    }

    /// Packed elements of any width, without a region.
    Operand matrix(Type type, std::uint32_t name, int number, int subRegister, unsigned elements) {
        const unsigned bits = bitsOfType(type);
        Operand operand{.size = static_cast<std::uint8_t>(bits / 8), .type = type};
        if (static_cast<RegName>(name) == RegName::ARF_NULL)
            return operand;
        if (static_cast<RegName>(name) != RegName::GRF_R)
            refuse("matrices lie in general registers");
        operand.kind = Operand::Kind::direct;
        operand.stride = operand.size;
        operand.offset = placeOf(RegName::GRF_R, number) + std::max(subRegister, 0) * bits / 8;
        result_.registerEnd = std::max(result_.registerEnd, operand.offset + elements * bits / 8);
        return operand;
    }

    void readMatrix() {
        result_.unit = Instruction::Unit::matrix;
        const unsigned columns = registerBytes(generation_) / 4;
        if (field(result_.function, 15, 8) != MatrixShape::stages || result_.lanes != columns)
            refuse("the matrix units have {} stages and {} lanes", MatrixShape::stages, columns);
        const auto typeOf = [&](unsigned index) {
            return static_cast<Type>(NADIR_IGA(kv_get_source_data_type)(view(), 0, index));
        };
        MatrixShape &shape = result_.matrix;
        shape.isChained = has(iga::InstOpt::ATOMIC);
        shape.rows = field(result_.function, 7, 0);
        shape.bitsOfA = bitsOfType(typeOf(2));
        shape.bitsOfB = bitsOfType(typeOf(1));
        shape.productsPerStage = std::min(8, 32 / std::max(shape.bitsOfA, shape.bitsOfB));
        if (std::max(shape.bitsOfA, shape.bitsOfB) > 32)
            refuse("the matrix units have no doubles");
        const unsigned elementsOfA = result_.op == Op::DPASW ? 8 * shape.bytesOfFirstThread() / shape.bitsOfA
                                                             : shape.rows * shape.depth();
        const std::array elements{shape.rows * columns, shape.depth() * columns, elementsOfA};
        for (unsigned index = 0; index < elements.size(); ++index)
            result_.sources[index] =
                matrix(typeOf(index), NADIR_IGA(kv_get_source_register_type)(view(), 0, index),
                       NADIR_IGA(kv_get_source_register)(view(), 0, index),
                       NADIR_IGA(kv_get_source_sub_register)(view(), 0, index), elements[index]);
        result_.destination = matrix(static_cast<Type>(NADIR_IGA(kv_get_destination_data_type)(view(), 0)),
                                     NADIR_IGA(kv_get_destination_register_type)(view(), 0),
                                     NADIR_IGA(kv_get_destination_register)(view(), 0),
                                     NADIR_IGA(kv_get_destination_sub_register)(view(), 0), elements[0]);
        checkMatrixTypes();
    }

    void checkMatrixTypes() const {
        const Operand &b = result_.sources[1], &a = result_.sources[2];
        const auto suits = [&](const Operand &sum) {
            if (sum.kind == Operand::Kind::null)
                return true;
            if (!a.isFloat())
                return sum.type == Type::D || sum.type == Type::UD;
            return sum.type == Type::F ||
                   (sum.type == a.type && a.size == 2 && generation_ != Generation::xeHpg);
        };
        const bool hasFactors =
            a.isFloat() ? a.type == b.type &&
                              (a.size == 2 || (a.type == Type::TF32 && generation_ != Generation::xeHpg))
                        : a.size <= 1 && b.size <= 1;
        if (!hasFactors || !suits(result_.destination) || !suits(result_.sources[0]))
            refuse("the matrix units do not have this combination of types");
    }

    void readBranch() {
        result_.unit = Instruction::Unit::flow;
        std::array<std::int32_t, KV_MAX_TARGETS_PER_INSTRUCTION> targets{};
        if (NADIR_IGA(kv_get_inst_targets)(view(), 0, targets.data()) == 0)
            result_.sources[0] = source(0, Type::D);
        result_.jip = targets[0];
        result_.uip = targets[1];
        if (result_.op == Op::CALL || result_.op == Op::CALLA) {
            const std::uint8_t lanes = std::exchange(result_.lanes, 2);
            result_.destination = destination(Type::UD);
            result_.lanes = lanes;
        }
    }

    void readArithmetic() {
        if (NADIR_IGA(kv_get_has_destination)(view(), 0) != 1)
            refuse("this instruction is not emulated");
        result_.unit = Instruction::Unit::integer;
        result_.saturate = NADIR_IGA(kv_get_destination_modifier)(view(), 0) != 0;
        result_.writesAccumulator = has(iga::InstOpt::ACCWREN);
        result_.destination =
            destination(static_cast<Type>(NADIR_IGA(kv_get_destination_data_type)(view(), 0)));
        result_.sourceCount = result_.op == Op::MOVI ? 1 : NADIR_IGA(kv_get_number_sources)(view(), 0);
        const std::span sources(result_.sources.data(), result_.sourceCount);
        for (unsigned index = 0; index < sources.size(); ++index)
            sources[index] =
                source(index, static_cast<Type>(NADIR_IGA(kv_get_source_data_type)(view(), 0, index)));
        for (Operand &operand : sources)
            lineUpPackedImmediate(operand);
        if (result_.op == Op::MOVI)
            result_.op = Op::MOV;
        // Before Xe-HPC there is no macl: mach gives the low half of the product unless it writes the
        // accumulator.
        if (result_.op == Op::MACH && generation_ <= Generation::xeHpg && !result_.writesAccumulator)
            result_.op = Op::MACL;

        const auto isLong = [](const Operand &operand) { return operand.size == 8; };
        if (generation_ == Generation::xeLp &&
            (isLong(result_.destination) || std::ranges::any_of(sources, isLong)))
            refuse("this GPU has no 64-bit types");
        result_.readsDoubles =
            std::ranges::any_of(sources, [](const Operand &operand) { return operand.type == Type::DF; });
        if (movesBits(sources))
            treatAsBits(sources);
        else if (std::ranges::any_of(sources, &Operand::isFloat))
            result_.unit = Instruction::Unit::floating;
        else if (result_.saturate || result_.condition != iga::FlagModifier::NONE ||
                 result_.destination.isFloat())
            result_.wide = std::ranges::any_of(sources, isLong) || result_.saturate;
    }

    /// Its eight elements become words that line up with the destination. So dwords get every second one, and
    /// the compiler spreads up to four values out for that.
    void lineUpPackedImmediate(Operand &operand) const {
        if ((operand.type != Type::V && operand.type != Type::UV) || result_.destination.stride != 4 ||
            result_.lanes > 4)
            return;
        const auto spread = static_cast<std::uint32_t>(std::exchange(operand.immediate, 0));
        for (unsigned lane = 0; lane < result_.lanes; ++lane)
            operand.immediate |= field(spread, 8 * lane + 3, 8 * lane) << (4 * lane);
    }

    /// Such an instruction leaves NaNs and denormals as they are.
    bool movesBits(std::span<const Operand> sources) const {
        const auto isPlain = [&](const Operand &operand) {
            return operand.type == result_.destination.type && !operand.negate && !operand.absolute;
        };
        return (result_.op == Op::MOV || result_.op == Op::SEL) && !result_.saturate &&
               result_.condition == iga::FlagModifier::NONE && std::ranges::all_of(sources, isPlain);
    }

    void treatAsBits(std::span<Operand> sources) {
        Operand &target = result_.destination;
        if (target.isFloat()) {
            target.type = target.size == 2 ? Type::UW : target.size == 4 ? Type::UD : Type::UQ;
            for (Operand &operand : sources)
                operand.type = target.type;
        }
        const auto isPacked = [&](const Operand &operand) {
            return operand.kind == Operand::Kind::direct &&
                   (operand.stride == operand.size || result_.lanes == 1);
        };
        if (result_.op == Op::MOV && isPacked(target) && isPacked(sources[0]) && !result_.writesAccumulator)
            result_.unit = Instruction::Unit::copy;
    }

    Generation generation_;
    std::uint8_t bytes_;
    std::unique_ptr<kv_t, void (*)(kv_t *)> view_{nullptr, NADIR_IGA(kv_delete)};

    bool valid_ = false;
    Instruction result_;
};

} // namespace

Instruction decode(Generation generation, const Encoding &encoding) {
    return Decoder(generation, encoding).run();
}

std::string disassemble(Generation generation, const Encoding &encoding) {
    const std::string text = Decoder(generation, encoding).text();
    return text.empty() ? fmt::format("{:016x} {:016x}", encoding[0], encoding[1]) : text;
}

} // namespace nadir::emulator::eu
