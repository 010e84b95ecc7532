# Unbuilt: this file has not been tried with a Docker engine.
#
#   docker build -t vocant .
#   docker run -p 8000:8000 -e VOCANT_API_KEY=... -v vocant:/data --stop-timeout 120 vocant
FROM python:3.15-slim

# "server,torch" can also clone voices, and is gigabytes larger.
ARG EXTRAS=server
COPY . /source
RUN pip install --no-cache-dir "/source[$EXTRAS]" \
    && useradd --uid 1000 --create-home --home-dir /data vocant

# Downloaded models, compiled kernels and cloned voices are all kept under the home folder.
USER 1000
ENV HOME=/data
WORKDIR /data
VOLUME /data

EXPOSE 8000 10200
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
# It refuses to start without VOCANT_API_KEY, or --no-auth after the image's name.
ENTRYPOINT ["vocant", "serve", "--host", "0.0.0.0"]
