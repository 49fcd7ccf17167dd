// A task graph as a TBB flow graph.
#include "exec/task_graph.hpp"

#include <oneapi/tbb/flow_graph.h>

#include <deque>

#include "exec/handover.hpp"
#include "exec/threads.hpp"

namespace weft::detail {

using tbb::flow::continue_msg;

struct TaskGraph::Flow {
    // Isolated, so that it still runs when the caller's task group is cancelled.
    tbb::task_group_context context{tbb::task_group_context::isolated};
    tbb::flow::graph graph{context};
    tbb::flow::broadcast_node<continue_msg> start{graph};
    std::deque<tbb::flow::continue_node<continue_msg>> nodes;
};

TaskGraph::TaskGraph(const std::vector<std::vector<std::size_t>>& earlier,
                     const std::function<void(std::size_t)>& run)
    : flow_(std::make_unique<Flow>()) {
    for (std::size_t task = 0; task < earlier.size(); ++task) {
        auto& node = flow_->nodes.emplace_back(flow_->graph, [this, run, task](continue_msg) {
            take_over(this);
            run(task);
            hand_over(this);
        });
        if (earlier[task].empty()) tbb::flow::make_edge(flow_->start, node);
        for (const std::size_t other : earlier[task]) tbb::flow::make_edge(flow_->nodes[other], node);
    }
}

TaskGraph::~TaskGraph() = default;

bool TaskGraph::may_run() {
    const Index threads = available_threads();
    return threads > 1 && threads == tbb::this_task_arena::max_concurrency();
}

void TaskGraph::run() {
    flow_->graph.reset();  // which attaches it to the arena of this call
    flow_->context.capture_fp_settings();
    hand_over(this);
    flow_->start.try_put({});
    flow_->graph.wait_for_all();
    take_over(this);
}

}  // namespace weft::detail
