// Runs before MLflow's own script, each time that the page loads.
//
// MLflow keeps its mode and the view of an experiment in the browser's local storage, and reads a
// link's view only once. So the defaults go into that storage, where a reload or Back finds them.
// Whatever the user has chosen there stays.
function setBrowserDefaults(experimentId, view) {
  const read = (key) => JSON.parse(localStorage.getItem(key));
  const write = (key, value) => localStorage.setItem(key, JSON.stringify(value));

  write("mlflow.workflowType_v1", read("mlflow.workflowType_v1") ?? "machine_learning");
  // MLflow's chat assistant would open itself over a quarter of the page.
  write("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", true);

  // The view changes with each sweep. What differs from that of the last load is the user's doing.
  const stateKey = `MLflowLocalStorage-1.1-ExperimentPage-["${experimentId}"]-ReactComponentState`;
  const lastViewKey = `ridecast.view.${experimentId}`;
  const state = read(stateKey) ?? {};
  const lastView = (state.selectedColumns && read(lastViewKey)) ?? { selectedColumns: [] };

  const isNew = (column) => !lastView.selectedColumns.includes(column);
  const stays = (column) => isNew(column) || view.selectedColumns.includes(column);
  const kept = (state.selectedColumns ?? []).filter(stays);
  const columns = [...kept, ...view.selectedColumns.filter(isNew)];
  for (const [part, value] of Object.entries(view)) {
    const isEmpty = Object.keys(state[part] ?? {}).length === 0;
    const isUntouched = JSON.stringify(state[part]) === JSON.stringify(lastView[part]);
    if (isEmpty || isUntouched) state[part] = value;
  }
  write(stateKey, { ...state, selectedColumns: [...new Set(columns)] });
  write(lastViewKey, view);
}
