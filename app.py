"""Start the page. A Hugging Face Space runs this file."""

from app import main

if __name__ == "__main__":
    main()
