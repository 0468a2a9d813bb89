"""One start from a remote source, by one contender. Both import everything before they load."""

import json
import sys
import time

who, kind, url, cache, *pin = sys.argv[1:]
started = time.perf_counter()
processes = []
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and processes.append(event))

if who == "skillcore":
    from skillcore import Registry

    if kind == "s3":
        import s3fs  # noqa: F401

        from skillcore import FsspecSource
    else:
        from skillcore import GitSource

        if not pin:
            import git

    def load() -> int:
        if kind == "s3":
            return len(Registry.load(FsspecSource("s3://acme/skills")))
        return len(Registry.load(GitSource(url, *pin, path="skills")))
else:
    from pydantic_ai_skills import GitSkillsRegistry, S3SkillsRegistry, SkillsCapability
    from pydantic_ai_skills.registries.git import GitCloneOptions

    if kind == "s3":
        import boto3  # noqa: F401
    else:
        import git  # noqa: F401

    def load() -> int:
        target = f"{cache}/peer"
        if kind == "s3":
            registry = S3SkillsRegistry("acme", prefix="skills", target_dir=target)
        else:
            shallow = GitCloneOptions(depth=1, single_branch=True)
            registry = GitSkillsRegistry(
                url, path="skills", target_dir=target, clone_options=shallow
            )
        return len(SkillsCapability(registries=[registry]).skill_names)


imported = time.perf_counter()
skills = load()
done = time.perf_counter()
times = {"load": (done - imported) * 1000, "total": (done - started) * 1000}
print(json.dumps({"skills": skills, "processes": len(processes), **times}))
