# From the top of the repository: docker build -f examples/serve/Dockerfile -t sysched .
FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json LICENSE NOTICE ./
COPY scripts/build.js scripts/
COPY bin bin
COPY examples examples
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -r src scripts tsconfig.json

FROM node:22-slim
COPY --from=build /app /app
USER 1000:1000
ENTRYPOINT ["node", "/app/bin/run.js"]
CMD ["--help"]
