from datetime import datetime, timedelta
from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("orders", schedule="@hourly", start_date=datetime(2026, 1, 1), catchup=False, max_active_runs=1):
    BashOperator(
        task_id="ingest",
        # Without the space at its end, Airflow would look for a template of this name.
        bash_command="sh ingest.sh ",
        cwd=str(Path(__file__).parent),
        # Every try of a task has the same run_id.
        env={"RUN_ID": "{{ run_id }}"},
        append_env=True,
        retries=3,
        retry_delay=timedelta(minutes=10),
    )
