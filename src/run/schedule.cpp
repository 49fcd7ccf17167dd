// Finds the conflicts between statements, and runs them.
#include <map>
#include <ostream>
#include <weft/core/errors.hpp>
#include <weft/engine/schedule.hpp>

#include "cpu/plan/tuning.hpp"
#include "cpu/task_graph.hpp"
#include "run/statement.hpp"

namespace weft::detail {
namespace {

struct Entry {
    std::uint64_t name;
    PlannedStatement statement;
    std::exception_ptr failure;  // its own, or that of one that it waits for
    std::size_t memory = 0;      // which it uses when statements run side by side
};

using Links = std::vector<std::vector<std::size_t>>;

/// For each statement, enough of those that it waits for to imply the rest. A chain of statements has a
/// conflict for every pair, but each needs only the last writer of an array, and the readers since.
Links link(const std::vector<Entry>& entries) {
    struct Array {
        const Footprint* footprint;
        std::optional<std::size_t> writer;
        std::vector<std::size_t> readers;
    };
    std::vector<Array> arrays;
    const auto key_of = [](const Footprint* array) {
        return std::tuple(array->first, array->end, array->size,
                          std::vector(array->extents.begin(), array->extents.end()),
                          std::vector(array->byte_strides.begin(), array->byte_strides.end()));
    };
    std::map<decltype(key_of(nullptr)), std::size_t> numbers;
    for (const Entry& entry : entries) {
        for (const auto* footprints : {&entry.statement.read, &entry.statement.written}) {
            for (const Footprint& footprint : *footprints) {
                if (numbers.try_emplace(key_of(&footprint), arrays.size()).second)
                    arrays.push_back({&footprint, {}, {}});
            }
        }
    }
    IntervalIndex index;
    index.assign(arrays.size(), [&](std::size_t k) { return Interval(*arrays[k].footprint); });

    Links earlier(entries.size());
    for (std::size_t k = 0; k < entries.size(); ++k) {
        const PlannedStatement& statement = entries[k].statement;
        std::vector<std::size_t>& own = earlier[k];
        const auto wait = [&](const Footprint& footprint, bool writes) {
            index.for_each_meeting(footprint, [&](std::size_t other) {
                const Array& array = arrays[other];
                const bool matters = array.writer || (writes && !array.readers.empty());
                if (!matters || !may_overlap(footprint, *array.footprint)) return;
                if (array.writer) own.push_back(*array.writer);
                if (writes) own.insert(own.end(), array.readers.begin(), array.readers.end());
            });
        };
        for (const Footprint& footprint : statement.read) wait(footprint, false);
        for (const Footprint& footprint : statement.written) wait(footprint, true);
        std::ranges::sort(own);
        own.erase(std::unique(own.begin(), own.end()), own.end());

        for (const Footprint& footprint : statement.read)
            arrays[numbers.at(key_of(&footprint))].readers.push_back(k);
        for (const Footprint& footprint : statement.written)
            arrays[numbers.at(key_of(&footprint))] = {&footprint, k, {}};
    }
    return earlier;
}

}  // namespace

struct StatementList::Contents {
    std::vector<Entry> entries;  // by rising name
    bool analysed = false;
    Links earlier;
    std::vector<KeptMemory> memories;         // for temporaries and scratch
    std::unique_ptr<TaskGraph> side_by_side;  // if that is worth it

    static std::size_t place_of(const Contents* contents, std::uint64_t name) {
        if (contents) {
            const auto found = std::ranges::lower_bound(contents->entries, name, {}, &Entry::name);
            if (found != contents->entries.end() && found->name == name) {
                return static_cast<std::size_t>(found - contents->entries.begin());
            }
        }
        fail<ValueError>("Schedule: the statement was removed, or belongs to another schedule");
    }

    /// Among the first `count` entries.
    std::vector<std::uint64_t> conflicts_of(const PlannedStatement& statement, std::size_t count) const {
        std::vector<std::uint64_t> names;
        for (const Entry& entry : std::span(entries).first(count)) {
            if (!statement.conflict_with(entry.statement).empty()) names.push_back(entry.name);
        }
        return names;
    }

    /// A statement takes over the memory of one that it waits for, unless another has.
    void share_memory() {
        std::vector<std::size_t> last_users;  // of each memory
        for (std::size_t k = 0; k < entries.size(); ++k) {
            const auto is_free = [&](std::size_t other) {
                return last_users[entries[other].memory] == other;
            };
            const auto giver = std::ranges::find_if(earlier[k], is_free);
            entries[k].memory = giver == earlier[k].end() ? last_users.size() : entries[*giver].memory;
            if (giver == earlier[k].end()) last_users.emplace_back();
            last_users[entries[k].memory] = k;
        }
        memories.resize(std::max<std::size_t>(last_users.size(), 1));
    }

    /// Statements that fill all threads by themselves gain nothing from running side by side.
    void analyse() {
        side_by_side.reset();
        earlier = link(entries);
        share_memory();
        std::vector<double> finish(entries.size());
        double total = 0;
        for (std::size_t k = 0; k < entries.size(); ++k) {
            for (const std::size_t other : earlier[k]) finish[k] = std::max(finish[k], finish[other]);
            finish[k] += entries[k].statement.serial_cycles();
            total += entries[k].statement.serial_cycles();
        }
        // Another thread would not have the caller's stream.
        const bool uses_device =
            std::ranges::any_of(entries, &PlannedStatement::uses_device, &Entry::statement);
        if (!entries.empty() && !uses_device &&
            total - std::ranges::max(finish) > tuning::least_parallel_cycles) {
            side_by_side =
                std::make_unique<TaskGraph>(earlier, [this](std::size_t k) { run_unless_doomed(k); });
        }
        analysed = true;
    }

    void run_unless_doomed(std::size_t k) noexcept {
        Entry& entry = entries[k];
        entry.failure = nullptr;
        for (const std::size_t other : earlier[k]) {
            if (entries[other].failure) entry.failure = entries[other].failure;
        }
        try {
            if (!entry.failure) entry.statement.run(memories[entry.memory]);
        } catch (...) {
            entry.failure = std::current_exception();
        }
    }
};

StatementList::StatementList() noexcept = default;
StatementList::StatementList(StatementList&&) noexcept = default;
StatementList& StatementList::operator=(StatementList&&) noexcept = default;
StatementList::~StatementList() = default;

std::uint64_t StatementList::add(std::span<const Assignment> statement) {
    static std::atomic<std::uint64_t> last_name = 0;
    PlannedStatement planned(statement);
    if (!contents_) contents_ = std::make_unique<Contents>();
    contents_->analysed = false;
    return contents_->entries.emplace_back(Entry{++last_name, std::move(planned), nullptr}).name;
}

std::vector<std::uint64_t> StatementList::conflicts(std::uint64_t statement) const {
    const std::size_t place = Contents::place_of(contents_.get(), statement);
    return contents_->conflicts_of(contents_->entries[place].statement, place);
}

std::vector<std::uint64_t> StatementList::conflicts(std::span<const Assignment> statement) const {
    const PlannedStatement planned(statement);
    return contents_ ? contents_->conflicts_of(planned, size()) : std::vector<std::uint64_t>();
}

void StatementList::remove(std::uint64_t statement) {
    const auto place = static_cast<Index>(Contents::place_of(contents_.get(), statement));
    contents_->entries.erase(contents_->entries.begin() + place);
    contents_->analysed = false;
}

void StatementList::run() {
    if (!contents_) return;
    if (!contents_->analysed) contents_->analyse();
    if (!contents_->side_by_side || !TaskGraph::may_run()) {
        for (Entry& entry : contents_->entries) entry.statement.run(contents_->memories[0]);
        return;
    }
    contents_->side_by_side->run();
    for (const Entry& entry : contents_->entries) {
        if (entry.failure) std::rethrow_exception(entry.failure);
    }
}

std::size_t StatementList::size() const { return contents_ ? contents_->entries.size() : 0; }

std::ostream& StatementList::print(std::ostream& out) const {
    for (std::size_t k = 0; k < size(); ++k) {
        const PlannedStatement& statement = contents_->entries[k].statement;
        out << text_of(k + 1, ": ", statement.description(), "\n");
        for (std::size_t other = 0; other < k; ++other) {
            const std::string reasons = statement.conflict_with(contents_->entries[other].statement);
            if (!reasons.empty()) out << text_of("   waits for ", other + 1, ": ", reasons, "\n");
        }
    }
    return out;
}

}  // namespace weft::detail
