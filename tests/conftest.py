import os

import pytest

os.environ.update(
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_EC2_METADATA_DISABLED="true",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OTEL_SDK_DISABLED="true",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)
for name in list(os.environ):
    if name.endswith(("_API_KEY", "_BASE_URL")) or name in ("SKILLCORE_MODEL", "AWS_PROFILE"):
        del os.environ[name]


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, monkeypatch):
    """Each test has a cache of its own, never the developer's."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(folder))
    return folder
