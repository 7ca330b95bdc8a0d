from coldpost.cli import main

raise SystemExit(main())
