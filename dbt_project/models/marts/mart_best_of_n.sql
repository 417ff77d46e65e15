{{ best_of_n_by(["dataset", "task"]) }}
