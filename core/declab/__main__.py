from declab.cli import main

raise SystemExit(main())
