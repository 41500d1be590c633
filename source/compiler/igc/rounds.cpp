// On an Intel GPU the lanes that take a backward branch start the next round at once, and the others wait
// behind that branch. A barrier or collective in the next round then lacks lanes. So a loop that has one
// needs a single backward branch, at which all lanes have joined. The compiler sees no use in a block that
// only joins lanes, and removes or copies it. It does neither to a block with a sub-group barrier, which
// costs no instruction.
#include "compiler/igc/mending.h"
#include "compiler/spirv_words.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace nadir::compiler {
namespace spirv {
namespace {

using Words = std::vector<uint32_t>;

/// A barrier, or a collective that takes the whole of a group or sub-group.
bool isMeeting(uint32_t opcode) {
    return opcode == spv::OpControlBarrier ||
           (opcode >= spv::OpGroupAsyncCopy && opcode <= spv::OpGroupSMax) ||
           (opcode >= spv::OpSubgroupShuffleINTEL && opcode <= spv::OpSubgroupShuffleXorINTEL);
}

/// What the loops of all functions need to know of the module.
class ModuleFacts {
public:
    explicit ModuleFacts(std::span<uint32_t> words) {
        forEachInstruction(words, [&](const Instruction &instruction) { survey(instruction); });
        for (Words open(meeting_.begin(), meeting_.end()); !open.empty();) {
            const uint32_t callee = open.back();
            open.pop_back();
            for (const uint32_t caller : callers_[callee])
                if (meeting_.insert(caller).second)
                    open.push_back(caller);
        }
    }

    bool hasMeetings(uint32_t function) const { return meeting_.contains(function); }
    bool meets(const Instruction &instruction) const {
        return isMeeting(instruction.opcode()) ||
               (instruction.opcode() == spv::OpFunctionCall && hasMeetings(instruction.operand(3)));
    }
    /// 0 if the module has no 32-bit integers.
    uint32_t wordType() const { return wordType_; }

    /// The operands of a block's last instruction that name other blocks.
    std::vector<uint32_t *> targetsOf(const Instruction &branch) const {
        if (branch.opcode() == spv::OpBranch)
            return {&branch.operand(1)};
        if (branch.opcode() == spv::OpBranchConditional)
            return {&branch.operand(2), &branch.operand(3)};
        std::vector<uint32_t *> targets;
        if (branch.opcode() == spv::OpSwitch)
            for (size_t i = 2; i < branch.length(); i += wide_.contains(branch.operand(1)) ? 3 : 2)
                targets.push_back(&branch.operand(i));
        return targets;
    }

private:
    void survey(const Instruction &instruction) {
        const uint32_t opcode = instruction.opcode();
        bool hasResult = false;
        bool hasType = false;
        spv::HasResultAndType(static_cast<spv::Op>(opcode), &hasResult, &hasType);
        if (hasResult && hasType && wideTypes_.contains(instruction.operand(1)))
            wide_.insert(instruction.operand(2));
        if (opcode == spv::OpTypeInt && instruction.operand(2) == 32)
            wordType_ = instruction.operand(1);
        else if (opcode == spv::OpTypeInt && instruction.operand(2) == 64)
            wideTypes_.insert(instruction.operand(1));
        else if (opcode == spv::OpFunction)
            current_ = instruction.operand(2);
        else if (opcode == spv::OpFunctionCall)
            callers_[instruction.operand(3)].push_back(current_);
        else if (isMeeting(opcode))
            meeting_.insert(current_);
    }

    uint32_t current_ = 0, wordType_ = 0;
    /// The functions that have a meeting, or call one that has.
    std::unordered_set<uint32_t> meeting_;
    /// 64-bit integers, whose cases in a switch take two words.
    std::unordered_set<uint32_t> wideTypes_, wide_;
    std::unordered_map<uint32_t, Words> callers_;
};

struct Block {
    uint32_t label() const { return instructions.front().operand(1); }

    std::vector<Instruction> instructions;
    std::vector<size_t> predecessors, successors;
    /// Of a loop's header: the blocks that branch back to it.
    std::vector<size_t> latches;
    bool meets = false;
    /// Whether it gets a sub-group barrier.
    bool joins = false;
    /// New blocks that go before it, and what takes the place of its phis then.
    Words before, phis;
};

/// Rewrites the blocks of one function. `module` is the result so far, whose header gives new ids.
class RoundKeeper {
public:
    RoundKeeper(std::span<const Instruction> body, const ModuleFacts &facts, Words &module,
                std::span<const uint32_t> barrier)
        : facts_(facts), module_(module), barrier_(barrier) {
        readBlocks(body);
        findLatches();
        for (size_t header = 0; header < blocks_.size(); ++header)
            mendLoop(header);
    }

    /// Returns whether it has used the barrier.
    bool write() {
        bool usesBarrier = !newLatches_.empty();
        for (const Block &block : blocks_) {
            append(module_, block.before);
            append(module_, block.instructions.front().words());
            append(module_, block.phis);
            size_t phisEnd = 1;
            for (size_t i = 1; i < block.instructions.size(); ++i)
                phisEnd = block.instructions[i].opcode() == spv::OpPhi ? i + 1 : phisEnd;
            for (size_t i = 1; i < block.instructions.size(); ++i) {
                if (i == phisEnd && block.joins)
                    append(module_, barrier_);
                if (block.instructions[i].opcode() != spv::OpPhi || block.before.empty())
                    append(module_, block.instructions[i].words());
            }
            usesBarrier |= block.joins;
        }
        append(module_, newLatches_);
        return usesBarrier;
    }

private:
    static void append(Words &to, std::span<const uint32_t> words) {
        to.insert(to.end(), words.begin(), words.end());
    }

    std::vector<uint32_t *> targetsOf(const Block &block) const {
        // Only lines may follow the branch.
        for (const Instruction &instruction : block.instructions | std::views::reverse)
            if (instruction.opcode() != spv::OpLine && instruction.opcode() != spv::OpNoLine)
                return facts_.targetsOf(instruction);
        return {};
    }

    void readBlocks(std::span<const Instruction> body) {
        std::unordered_map<uint32_t, size_t> numbers;
        for (const Instruction &instruction : body) {
            if (instruction.opcode() == spv::OpLabel) {
                numbers[instruction.operand(1)] = blocks_.size();
                blocks_.emplace_back();
            }
            blocks_.back().instructions.push_back(instruction);
            blocks_.back().meets |= facts_.meets(instruction);
        }
        for (size_t from = 0; from < blocks_.size(); ++from) {
            for (const uint32_t *target : targetsOf(blocks_[from])) {
                const auto to = numbers.find(*target);
                if (to == numbers.end())
                    reject("a branch goes to %{}, which is no block of its function", *target);
                if (std::vector<size_t> &known = blocks_[to->second].predecessors;
                    known.empty() || known.back() != from) {
                    known.push_back(from);
                    blocks_[from].successors.push_back(to->second);
                }
            }
        }
    }

    /// By a depth-first search.
    void findLatches() {
        enum class State : uint8_t { New, OnPath, Done };
        std::vector<State> states(blocks_.size());
        std::vector<std::pair<size_t, size_t>> path{{0, 0}};
        while (!path.empty()) {
            const auto [from, next] = path.back();
            ++path.back().second;
            states[from] = State::OnPath;
            if (next == blocks_[from].successors.size()) {
                states[from] = State::Done;
                path.pop_back();
            } else if (const size_t to = blocks_[from].successors[next]; states[to] == State::OnPath) {
                blocks_[to].latches.push_back(from);
            } else if (states[to] == State::New) {
                path.emplace_back(to, 0);
            }
        }
    }

    bool meetsOnTheWay(size_t header, size_t latch) const {
        std::unordered_set<size_t> seen{latch};
        for (std::vector<size_t> open{latch}; !open.empty();) {
            const size_t block = open.back();
            open.pop_back();
            if (blocks_[block].meets)
                return true;
            for (const size_t predecessor : blocks_[block].predecessors)
                if (block != header && seen.insert(predecessor).second)
                    open.push_back(predecessor);
        }
        return false;
    }

    void mendLoop(size_t header) {
        // A latch without a meeting on its way belongs to an inner loop, which a producer has merged with
        // this.
        Words inner, outer;
        for (const size_t latch : blocks_[header].latches) {
            const bool isOuter = meetsOnTheWay(header, latch);
            (isOuter ? outer : inner).push_back(blocks_[latch].label());
            if (isOuter)
                keepLastJoin(header, latch);
        }
        if (!outer.empty() && blocks_[header].latches.size() > 1)
            split(blocks_[header], inner, outer);
    }

    void keepLastJoin(size_t header, size_t latch) {
        size_t block = latch;
        while (block != header && !blocks_[block].meets && blocks_[block].predecessors.size() == 1)
            block = blocks_[block].predecessors[0];
        if (block != header && !blocks_[block].meets)
            blocks_[blocks_[block].latches.empty() ? block : latch].joins = true;
    }

    /// Gives the outer latches one new latch, which leads to a new header. The inner ones keep the old
    /// header.
    void split(Block &header, const Words &inner, const Words &outer) {
        const uint32_t newLatch = newId(module_), newHeader = newId(module_);
        emit(newLatches_, spv::OpLabel, {newLatch});
        emit(header.before, spv::OpLabel, {newHeader});
        for (const Instruction &phi : header.instructions) {
            if (phi.opcode() != spv::OpPhi)
                continue;
            const uint32_t atLatch = newId(module_), atHeader = newId(module_);
            Words fromOuter, fromOutside{atLatch, newLatch}, fromInner{atHeader, newHeader};
            for (size_t i = 3; i + 1 < phi.length(); i += 2) {
                const uint32_t from = phi.operand(i + 1);
                Words &pairs = std::ranges::count(outer, from) != 0   ? fromOuter
                               : std::ranges::count(inner, from) != 0 ? fromInner
                                                                      : fromOutside;
                pairs.insert(pairs.end(), {phi.operand(i), from});
            }
            emit(newLatches_, spv::OpPhi, {phi.operand(1), atLatch}, fromOuter);
            emit(header.before, spv::OpPhi, {phi.operand(1), atHeader}, fromOutside);
            emit(header.phis, spv::OpPhi, {phi.operand(1), phi.operand(2)}, fromInner);
        }
        append(newLatches_, barrier_);
        emit(newLatches_, spv::OpBranch, {newHeader});
        append(header.before, barrier_);
        emit(header.before, spv::OpBranch, {header.label()});
        for (const size_t predecessor : header.predecessors) {
            const uint32_t from = blocks_[predecessor].label();
            for (uint32_t *target : targetsOf(blocks_[predecessor]))
                if (*target == header.label() && std::ranges::count(inner, from) == 0)
                    *target = std::ranges::count(outer, from) != 0 ? newLatch : newHeader;
        }
    }

    const ModuleFacts &facts_;
    Words &module_;
    std::span<const uint32_t> barrier_;
    std::vector<Block> blocks_;
    Words newLatches_;
};

Words keepRounds(Words words) {
    const ModuleFacts facts(words);
    if (facts.wordType() == 0)
        return words;
    Words result(words.begin(), words.begin() + headerWords), constants, barrier;
    const uint32_t scope = newId(result), semantics = newId(result);
    emit(constants, spv::OpConstant, {facts.wordType(), scope, spv::ScopeSubgroup});
    emit(constants, spv::OpConstant, {facts.wordType(), semantics, spv::MemorySemanticsMaskNone});
    emit(barrier, spv::OpControlBarrier, {scope, scope, semantics});

    bool hasChanged = false, hasMeetings = false;
    std::vector<Instruction> body;
    forEachInstruction(words, [&](const Instruction &instruction) {
        if (instruction.opcode() == spv::OpFunction) {
            result.insert(result.end(), constants.begin(), constants.end());
            constants.clear();
            hasMeetings = facts.hasMeetings(instruction.operand(2));
        } else if (instruction.opcode() == spv::OpFunctionEnd && !body.empty()) {
            hasChanged |= RoundKeeper(std::exchange(body, {}), facts, result, barrier).write();
        }
        if (!body.empty() || (hasMeetings && instruction.opcode() == spv::OpLabel))
            body.push_back(instruction);
        else
            result.insert(result.end(), instruction.words().begin(), instruction.words().end());
    });
    return hasChanged ? result : words;
}

} // namespace
} // namespace spirv

std::string withRoundsKept(std::string_view module) {
    return spirv::bytesOf(spirv::keepRounds(spirv::readWords(module)));
}

} // namespace nadir::compiler
