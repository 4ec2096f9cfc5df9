import argparse
import sys
from itertools import islice

from benchmarks import edits, speed
from mmice import Explainer, InputError
from mmice.cli.common import add_model_arguments, model_choice
from mmice.settings import DEFAULT_SEARCH, SEARCHES
from mmice.tables import read_table

SPEED_STUDIES = {study.__name__: study for study in (speed.scaling, speed.endurance, speed.features, speed.interfaces)}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Print Markdown tables of measurements.")
    parser.add_argument("file", help="a CSV file of texts, or any other file that mmice reads")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join([*edits.STUDIES, *SPEED_STUDIES]))
    parser.add_argument("--text-column", metavar="C")
    parser.add_argument("--n", type=int, default=30, help="how many texts, from the top (default: 30)")
    parser.add_argument("--only", choices=("on", "off"), help="multilabel: texts with some label on, or with none")
    parser.add_argument("--search", choices=SEARCHES, default=DEFAULT_SEARCH, help="for masking, metrics and editors")
    parser.add_argument("--against", nargs="+", default=[], metavar="EDITOR", help="editors: others to compare")
    add_model_arguments(parser, deployed=False)
    args = parser.parse_args()
    for study in set(args.studies) - edits.STUDIES.keys() - SPEED_STUDIES.keys():
        parser.error(f"there is no study {study}")
    return args


def main() -> None:
    args = parse()
    rows, models = read_table(args.file).texts(args.text_column), model_choice(args)
    explainer = Explainer.load(**models)

    def wanted(text: str) -> bool:
        return not args.only or (max(explainer.predict(text).probabilities) > 0.5) == (args.only == "on")

    texts = list(islice(filter(wanted, rows), args.n))
    if len(texts) < 2:
        raise InputError("The benchmark needs at least two texts. Choose another file, or leave out --only.")
    others = [row for row in rows if row not in texts]
    bench = edits.Bench(explainer, models, texts, others, args.search, args.against)
    for study in args.studies or ["searches"]:
        print(f"\n### {study}\n", flush=True)
        for line in SPEED_STUDIES[study](explainer, models, rows) if study in SPEED_STUDIES else bench.table(study):
            print(line, flush=True)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"benchmarks: {error}")
